"""One skill on its way to a worker, from a folder or from a dump."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.journal import stamp
from skillreducer.skill.files import Files, Folder, foreign_paths
from skillreducer.skill.skill import Skill


class Entry(Struct, kw_only=True, repr_omit_defaults=True):
    label: str  # its SKILL.md as reports name it; unique within a run
    place: str = ""  # its SKILL.md: an absolute path on disk, or a confined one from a dump
    held: dict[str, bytes] | None = None  # its files, unless they are on disk
    unread: tuple[str, ...] = ()  # files that a dump names but does not give
    executable: tuple[str, ...] = ()
    whole: bool = True  # False where a dump has only the SKILL.md
    folder_name: str = ""  # empty where a dump does not say
    problem: str | None = None  # why it cannot be read

    @property
    def file_name(self) -> str:
        return os.path.basename(self.place)  # noqa: PTH119

    @property
    def shelf(self) -> str:
        """The folder in which it is installed, beside its siblings."""
        return os.path.dirname(os.path.dirname(self.place))  # noqa: PTH120

    def files(self) -> Files:
        return Folder(Path(self.place).parent) if self.held is None else self.held

    def others(self, files: Files) -> Iterable[str]:
        """Paths that exist, but not among its readable files."""
        return self.unread or foreign_paths(files)

    def skill(self, files: Files | None = None) -> Skill:
        if self.problem:
            raise SkillError(self.problem)
        return Skill(self.file_name, self.files() if files is None else files, self.folder_name)

    def stamp(self, files: Files) -> str:
        """Changes whenever the skill does."""
        folder = os.path.dirname(self.place) if self.held is None else None  # noqa: PTH120
        return stamp((self.label, self.place, self.unread, self.executable), files, folder)
