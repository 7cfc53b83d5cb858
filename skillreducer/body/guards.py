"""Text that stays in SKILL.md whatever a classifier thinks of it."""

import re

from skillreducer.body.rules import code_states_rule, is_callout, requires_format, states_rule
from skillreducer.skill.markdown import Block
from skillreducer.skill.markers import kept_blocks
from skillreducer.skill.placeholders import placeholders
from skillreducer.skill.skill import Skill
from skillreducer.skill.structure import ties

_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.md\b|references?/")
_FOOTNOTE = re.compile(r"\[\^[\w-]+\]")
_SUPPLEMENTARY_TAGS = re.compile(
    r"details|summary|div|p|a|b|i|table|t[dhr]|.*example.*|good|bad|code|pre|kbd|su[bp]"
)


def fixed_blocks(skill: Skill) -> dict[int, str]:
    """Blocks that would stop working, or that the author wants left, if moved: by index, with the reason."""
    document = skill.document
    fixed: dict[int, str] = {}
    if _FOOTNOTE.search(skill.body) or placeholders(skill, skill.body):
        for index, block in enumerate(document.blocks):
            if placeholders(skill, block.text):
                fixed[index] = "holds a placeholder that is expanded only in SKILL.md"
            elif block.kind != "code" and _FOOTNOTE.search(block.text):
                fixed[index] = "holds a footnote"
    lines = [lines.start for lines in document.definitions.values()]
    lines += [link.line for link in document.links if link.column is None and not link.label]
    fixed |= {document.block_at(line): "holds a link that could not be mended" for line in lines}
    for tie in ties(document):
        if not tie.tag:
            fixed |= dict.fromkeys(range(tie.first, tie.last + 1), "a code fence here is not closed properly")
    if not skill.description:
        first = next((index for index, block in enumerate(document.blocks) if block.kind == "paragraph"), 0)
        fixed[first] = "stands in for the missing description"
    return fixed | dict.fromkeys(kept_blocks(document), "marked to be kept")


class Guards:
    """Why a block may not move verbatim. Rules are looked for only in blocks that are asked about."""

    def __init__(self, skill: Skill) -> None:
        self._document = skill.document
        self._reasons = fixed_blocks(skill)
        self._own_files = {path.rpartition("/")[2].lower() for path in skill.files if path != skill.file_name}
        for tie in ties(self._document):
            if tie.last > tie.first and not _SUPPLEMENTARY_TAGS.fullmatch(tie.tag):
                self._reasons.setdefault(tie.first, f"is set apart by <{tie.tag}> tags")

    def reason(self, index: int) -> str | None:
        return self._reasons.get(index) or self._read(self._document.blocks[index])

    def _read(self, block: Block) -> str | None:
        text = block.text
        if block.kind == "code":
            return "holds a prohibition" if code_states_rule(text) else None
        if states_rule(text):
            return "states a rule"
        if block.kind in ("paragraph", "quote") and is_callout(text):
            return "is marked as important"
        if block.kind == "paragraph" and requires_format(text):
            return "gives a required format"
        names = _FILE_NAME.findall(lower) if ".md" in (lower := text.lower()) else []
        if any(name in self._own_files or "/" in name for name in names):
            return "points to another file"
        return None
