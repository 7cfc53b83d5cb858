"""Markers with which an author keeps text as written."""

import re

from skillreducer.skill.markdown import Document
from skillreducer.skill.skill import Skill

_IN_BODY = re.compile(r"(?<!`)<!--\s*skillreducer:\s*keep(?:[ -](skill|description))?\s*-->", re.I)
_IN_FRONT_MATTER = re.compile(
    r"(?<!\S)#\s*skillreducer:\s*keep(?:[ -](skill|description))?[ \t\r]*$", re.I | re.M
)


def kept_parts(skill: Skill) -> set[str]:
    """Which of "skill" and "description" are marked."""
    if b"skillreducer" not in skill.files[skill.file_name].lower():
        return set()
    head = skill.text[: skill.front_matter.end]
    parts = {match[1] or "description" for match in _IN_FRONT_MATTER.finditer(head)}
    return {part.lower() for part in parts | {part for _, part in _markers(skill.document) if part}}


def kept_blocks(document: Document) -> set[int]:
    """The blocks of each marked section, subsections included.

    A marker belongs to the heading on the next line if there is one, else to the section it stands in.
    """
    blocks = document.blocks
    kept: set[int] = set()
    for index, part in _markers(document):
        if part:
            continue
        first = index
        after = blocks[index + 1] if index + 1 < len(blocks) else None
        if blocks[index].kind == "html" and after and after.level and after.start == blocks[index].end:
            first += 1
        covered = first in kept
        kept.add(index)
        if covered:
            continue
        while first and not blocks[first].level:
            first -= 1
        level = blocks[first].level or 6
        last = first + 1
        while last < len(blocks) and not 0 < blocks[last].level <= level:
            last += 1
        kept.update(range(first, last))
    return kept


def _markers(document: Document) -> list[tuple[int, str]]:
    return [
        (index, part)
        for index, block in enumerate(document.blocks)
        if block.kind != "code" and "<!--" in block.text
        for part in _IN_BODY.findall(block.text)
    ]
