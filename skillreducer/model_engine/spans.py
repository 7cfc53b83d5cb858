"""A file cut into the numbered spans by which a model answers."""

import re
from dataclasses import dataclass
from itertools import pairwise

from skillreducer.body.guards import fixed_blocks
from skillreducer.engine import Job
from skillreducer.model_engine.fences import pieces
from skillreducer.skill.edits import Span
from skillreducer.skill.markdown import Document
from skillreducer.skill.record import block_mark
from skillreducer.skill.skill import Skill
from skillreducer.skill.structure import ties
from skillreducer.skill.tokens import count

# A failed span gets its whole wording back, so spans are small; the model merges across them.
SPAN_TOKENS = 260

_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_MARKER = re.compile(r"<!--\s*skillreducer:", re.I)


@dataclass(frozen=True)
class Passage:
    """A span with its text, and what may be done to it."""

    number: int
    span: Span
    text: str  # with LF endings, so that questions are the same on every clone
    tokens: int
    title: str  # of the heading that it stands under
    level: int = 0  # of the heading that it opens with
    fixed: str = ""  # why it may not change at all
    pinned: str = ""  # why it may not move
    tags: frozenset[str] = frozenset()  # of the pairs that open or close in it
    is_step: bool = False  # of a long numbered list, which must not be left with a gap


@dataclass
class _Unit:
    start: int
    end: int
    tokens: int
    level: int
    fixed: str
    pinned: str
    tags: frozenset[str]
    glued: bool  # to the unit before it
    is_step: bool


def passages(job: Job, file: Skill, first_number: int = 1) -> list[Passage]:
    """The spans of SKILL.md, or of a reference read as if it were one."""
    document = file.document
    titles = {heading.start: heading.title for heading in document.headings}
    found: list[Passage] = []
    title = file.file_name
    for number, group in enumerate(_grouped(_units(job, file)), first_number):
        start, end = group[0].start, group[-1].end
        text = document.text(start, end).replace("\r\n", "\n")
        title = titles.get(start, title)
        unclear = "" if all(piece.closed for piece in pieces(text)) else "its code fences are unclear"
        found.append(
            Passage(
                number,
                Span(file.file_name, start, end),
                text,
                count(text, job.options.tokenizer),
                title,
                group[0].level,
                fixed=max(unit.fixed for unit in group) or unclear,
                pinned=max(unit.pinned for unit in group) if job.may_move else "nothing may move",
                tags=frozenset().union(*(unit.tags for unit in group)),
                is_step=any(unit.is_step for unit in group),
            )
        )
    return found


def _grouped(units: list[_Unit]) -> list[list[_Unit]]:
    groups: list[list[_Unit]] = []
    size = 0
    for unit in units:
        last = groups[-1][-1] if groups else None
        fits = size + unit.tokens <= SPAN_TOKENS or (last and last.level)
        if last and (unit.glued or (fits and not unit.level and bool(last.fixed) == bool(unit.fixed))):
            groups[-1].append(unit)
            size += unit.tokens
        else:
            groups.append([unit])
            size = unit.tokens
    return groups


def _units(job: Job, file: Skill) -> list[_Unit]:
    """Blocks, with long lists cut between their items."""
    document, tokenizer = file.document, job.options.tokenizer
    texts = [block.text.replace("\r\n", "\n") for block in document.blocks]
    sizes = [count(text, tokenizer) for text in texts]
    fixed, pinned = _restrictions(job, file, texts)
    tags: dict[int, set[str]] = {}
    glued: set[int] = set()
    for tie in ties(document):
        inside = range(tie.first, tie.last + 1)
        for edge in (tie.first, tie.last):
            tags.setdefault(edge, set()).add(tie.tag)
        if tie.tag == "region":
            fixed |= dict.fromkeys(inside, "is a generated region")
        elif sum(sizes[tie.first : tie.last + 1]) <= 2 * SPAN_TOKENS:
            glued.update(inside[1:])
        else:
            pinned |= dict.fromkeys(inside, f"is set apart by <{tie.tag}> tags")
    units = []
    for index, block in enumerate(document.blocks):
        long_list = block.kind in ("list", "steps") and sizes[index] > SPAN_TOKENS and index not in tags
        cuts = _item_starts(document, block.start, block.end) if long_list else []
        for start, end in pairwise([block.start, *cuts, block.end]):
            while not document.lines[end - 1].strip() and end > start + 1:
                end -= 1
            size = count(document.text(start, end).replace("\r\n", "\n"), tokenizer) if cuts else sizes[index]
            is_step = bool(cuts) and block.kind == "steps"
            reasons = fixed.get(index, ""), pinned.get(index, "")
            paired = frozenset(tags.get(index, ()))
            units.append(_Unit(start, end, size, block.level, *reasons, paired, index in glued, is_step))
    return units


def _item_starts(document: Document, start: int, end: int) -> list[int]:
    return [line for line in range(start + 1, end) if _ITEM.match(document.lines[line])]


def _restrictions(job: Job, file: Skill, texts: list[str]) -> tuple[dict[int, str], dict[int, str]]:
    """By block: why it is fixed, and why it is pinned."""
    document, is_body = file.document, file is job.skill
    fixed: dict[int, str] = {}
    pinned: dict[int, str] = {}
    for index, reason in fixed_blocks(file).items():
        # Placeholders and the stand-in for a description mean something only in SKILL.md.
        if "placeholder" in reason:
            pinned |= {index: reason} if is_body else {}
        elif is_body or "description" not in reason:
            fixed[index] = reason
    for index, (block, text) in enumerate(zip(document.blocks, texts, strict=True)):
        if is_body and block_mark(block) in job.seen:
            fixed[index] = "was settled by an earlier run"
        elif _MARKER.search(text):
            fixed[index] = "holds a marker"
        elif block.kind == "code" and not text.lstrip().startswith(("```", "~~~")):
            fixed[index] = "is indented code"
    return fixed, pinned
