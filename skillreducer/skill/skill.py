"""The Skill type: a SKILL.md and the files beside it."""

import re
from functools import cached_property
from pathlib import Path

from skillreducer.errors import SkillError
from skillreducer.skill.files import Changes, Files, Folder, Overlay, real_path
from skillreducer.skill.frontmatter import parse_front_matter
from skillreducer.skill.markdown import Document, parse
from skillreducer.skill.text import decode


class Skill:
    """An unchanging view of one skill. Raises SkillError, with the cause, if it cannot be read."""

    def __init__(self, file_name: str, files: Files, folder_name: str = "") -> None:
        if file_name not in files:
            raise SkillError(f"{file_name} is not a regular file within its folder")
        self.file_name = file_name
        self.files = files
        self.folder_name = folder_name
        self.text = decode(file_name, files[file_name])
        if not self.text.lstrip("\ufeff").strip():
            raise SkillError(f"{file_name} is empty")
        if re.match(r"[^\n\r]*\r(?!\r?\n|\Z)", self.text):
            raise SkillError(f"{file_name} ends its lines with a bare CR; save it with LF or CRLF")
        self.front_matter = parse_front_matter(self.text)

    @property
    def name(self) -> str:
        return self.front_matter.get("name") or self.folder_name

    @property
    def description(self) -> str | None:
        return self.front_matter.get("description") or None

    @property
    def body(self) -> str:
        return self.text[self.front_matter.end :]

    @cached_property
    def document(self) -> Document:
        return parse(self.text)

    def changed(self, changes: Changes) -> "Skill":
        if not changes:
            return self
        return Skill(self.file_name, Overlay(self.files, changes), self.folder_name)


def read_skill(file: Path) -> Skill:
    """Read the skill whose SKILL.md is `file`. Its other files are read when first needed."""
    real = Path(real_path(file))
    return Skill(real.name, Folder(real.parent), real.parent.name)
