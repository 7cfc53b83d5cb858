"""A body as a tree of sections: the units that are classified and moved."""

from itertools import pairwise

from msgspec import Struct

from skillreducer.skill.markdown import Document
from skillreducer.skill.structure import ties
from skillreducer.skill.text import with_ending
from skillreducer.skill.tokens import Tokenizer, count

UNTITLED = 7  # the level of text before the first heading, or after a horizontal rule


class Section(Struct):
    """A heading and the blocks up to the next one."""

    title: str
    level: int
    parent: int | None
    # Runs of block indexes that stay or move together: a lead-in with what it introduces, a tag pair.
    runs: list[range] = []
    start: int = 0
    end: int = 0
    text: str = ""
    tokens: int = 0

    @property
    def blocks(self) -> range:
        return range(self.runs[0].start, self.runs[-1].stop)


def run_lines(document: Document, run: range) -> tuple[int, int]:
    return document.blocks[run[0]].start, document.blocks[run[-1]].end


def run_text(document: Document, run: range) -> str:
    """With LF line endings, so that no count or score depends on how the file was saved."""
    return with_ending(document.text(*run_lines(document, run)), "\n")


def split_sections(document: Document, tokenizer: Tokenizer) -> list[Section]:
    blocks = document.blocks
    tied = _tied_to_previous(document)
    sections: list[Section] = []
    ancestors: list[int] = []
    for index, block in enumerate(blocks):
        if index in tied and sections:
            runs = sections[-1].runs
            runs[-1] = range(runs[-1].start, index + 1)
            continue
        if block.level or not sections or blocks[index - 1].kind == "rule":
            level = block.level or UNTITLED
            while ancestors and sections[ancestors[-1]].level >= level:
                ancestors.pop()
            sections.append(
                Section(" ".join(block.title.split()), level, ancestors[-1] if ancestors else None)
            )
            ancestors.append(len(sections) - 1)
        sections[-1].runs.append(range(index, index + 1))
    for section in sections:
        section.start, section.end = run_lines(document, section.blocks)
        section.text = run_text(document, section.blocks)
        section.tokens = count(section.text, tokenizer)
    return sections


def _tied_to_previous(document: Document) -> set[int]:
    tied: set[int] = set()
    reach = 0
    for tie in sorted(ties(document), key=lambda tie: tie.first):
        tied.update(range(max(tie.first, reach) + 1, tie.last + 1))
        reach = max(reach, tie.last)
    for index, (before, block) in enumerate(pairwise(document.blocks), 1):
        if block.kind in ("heading", "rule") or before.kind in ("heading", "rule"):
            continue
        last = document.lines[before.end - 1].strip()
        label = before.end - before.start == 1 and last.startswith("**") and last.endswith("**")
        if before.kind != "code" and (label or last.rstrip("*_ ").endswith((":", "："))):
            tied.add(index)
        # A numbered list that code interrupts is still one procedure.
        if block.kind == "steps" and not document.lines[block.start].lstrip().startswith(("1.", "1)", "0.")):
            tied.add(index)
    return tied
