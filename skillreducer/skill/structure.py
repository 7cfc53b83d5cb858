"""Runs of blocks that no edit may cut through: tag pairs, and fences that a parser misreads."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from msgspec import Struct

from skillreducer.skill.markdown import Block, Document

_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}+(?![^`]*`)|~{3,})[ \t]*(\S*)")
TAG = re.compile(r"`[^`\n]*`|<(/?)([A-Za-z][\w:-]*)(?:\s[^<>]{0,500})?(?<!/)>")
_REGION = re.compile(r"<!--[\s#]*(?:([\w:-]{1,60})[ :_-])?(begin|start|end)\b", re.I)


class Tie(Struct, frozen=True):
    """Blocks `first` to `last`, inclusive, belong together."""

    first: int
    last: int
    tag: str  # "" for a broken fence: where its author meant it to end is a guess


@lru_cache(maxsize=32)
def ties(document: Document) -> list[Tie]:
    return [*_tag_pairs(document), *_broken_fences(document)]


def unpaired_tags(document: Document) -> Counter[str]:
    tags = Counter(name for _, name, _ in _tags(document))
    return tags - Counter(2 * [tie.tag for tie in _tag_pairs(document)])


@lru_cache(maxsize=32)
def _tags(document: Document) -> list[tuple[int, str, bool]]:
    """Each tag's block and name, and whether it closes."""
    found = []
    for index, block in enumerate(document.blocks):
        if block.kind != "code" and "<" in block.text:
            found += [(index, name.lower(), bool(slash)) for slash, name in TAG.findall(block.text) if name]
            # Comments that fence off a generated region pair up like tags.
            found += [(index, "region", edge.lower() == "end") for _, edge in _REGION.findall(block.text)]
    return found


def _tag_pairs(document: Document) -> list[Tie]:
    found = []
    opened: defaultdict[str, list[int]] = defaultdict(list)
    for index, name, closing in _tags(document):
        if not closing:
            opened[name].append(index)
        elif opened[name]:
            found.append(Tie(opened[name].pop(), index, name))
    return found


def _broken_fences(document: Document) -> list[Tie]:
    found = []
    done = -1
    for index, block in enumerate(document.blocks):
        fenced = "```" in block.text or "~~~" in block.text
        if fenced and index > done and (end := _intended_end(document, block)) is not None:
            done = document.block_at(end)
            found.append(Tie(index, done, ""))
    return found


def _intended_end(document: Document, block: Block) -> int | None:
    """For a block that leaves a fence open, the line that closes it as a person would read it.

    Authors nest fences of equal length, counting each one with a language as an opening.
    """
    stack: list[str] = []
    for number in range(block.start, len(document.lines)):
        if not stack and number >= block.end:
            return None if number == block.end else number - 1
        line = document.lines[number]
        if ("```" in line or "~~~" in line) and (fence := _FENCE.match(line)):
            if not stack or (fence[2] and fence[1].startswith(stack[-1])):
                stack.append(fence[1])
            elif fence[1].startswith(stack[-1]):
                stack.pop()
    return len(document.lines) - 1 if stack or block.end < len(document.lines) else None
