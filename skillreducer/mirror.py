"""The copy of a tree that `--out` writes."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillreducer.errors import SkillError, UsageError
from skillreducer.journal import JOURNAL, stamp
from skillreducer.skill.files import RECORD, STAGING, Changes, Folder
from skillreducer.skill.find import skill_file
from skillreducer.skill.locks import claimed, locked
from skillreducer.skill.record import read_record
from skillreducer.skill.skill import Skill, read_skill
from skillreducer.skill.write import recover, write

_DRAFT = ".skillreducer.copy"


class Mirror:
    """Maps the named paths into an output folder. A skill named directly keeps its folder's name."""

    def __init__(self, paths: Sequence[Path], out: Path) -> None:
        self.out = out.resolve()
        self.roots = sorted({path.resolve() if path.is_dir() else path.resolve().parent for path in paths})
        self.base = Path(
            os.path.commonpath([root.parent if skill_file(root) else root for root in self.roots])
        )
        for root in self.roots:
            if root.is_relative_to(self.out):
                raise UsageError(f"--out {out} would overwrite the source {root}")
        within = [folder for folder in self.out.parents if any(map(folder.is_relative_to, self.roots))]
        if any(map(skill_file, within)):
            raise UsageError(f"--out {out} lies inside one of the skills")
        if within and os.path.isdir(self.out) and self._holds_other_work():  # noqa: PTH112 (is_dir can raise)
            raise UsageError(f"--out {out} lies in the source and is not an earlier copy; name a new folder")
        for root in self.roots:
            if (parent := self.place(root).parent).resolve() != parent:
                raise UsageError(f"--out {out} holds a link at {parent}, which is never written through")

    def _holds_other_work(self) -> bool:
        names = {entry.name for entry in self.out.iterdir()} - {_DRAFT, JOURNAL}
        return not all(os.path.lexists(self.base / name) for name in names)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        if self.base in self.roots:  # a private folder stays private
            with suppress(OSError):
                self.out.mkdir(self.base.stat().st_mode & 0o777 | 0o700, parents=True)
        with claimed(self.out):
            yield

    def place(self, source: Path) -> Path:
        return self.out / source.relative_to(self.base)

    def stamp(self, file: Path, about: object) -> str:
        """Changes whenever the skill's folder does; empty if that cannot be told."""
        with suppress(OSError):
            return stamp(about, Folder(file.parent), str(file.parent))
        return ""

    def stamp_of_copy(self, file: Path) -> str:
        return self.stamp(self.place(file), "copy") or "unknown"

    def copy(self, sparing: Iterable[Path]) -> list[str]:
        """Copy everything but git's own folder and some skills, and name what could not be copied."""
        spared = {file.parent / path for file in sparing for path in Folder(file.parent)}
        problems: list[str] = []
        for root in self.roots:
            try:
                self.place(root).parent.mkdir(parents=True, exist_ok=True)
                self._copy_folder(root, spared, problems)
            except OSError as error:
                raise SkillError(f"cannot write to {self.out}: {error.strerror}") from error
        return problems

    def _copy_folder(self, root: Path, spared: set[Path], problems: list[str]) -> None:
        pending = [root]
        while pending:
            folder = pending.pop()
            if not os.access(folder, os.R_OK | os.X_OK):
                problems.append(f"{folder}: not copied, as it cannot be read")
                continue
            target = self.place(folder)
            if target.is_symlink():
                target.unlink()  # it could lead back into the source
            # A private folder stays private.
            target.mkdir(folder.stat().st_mode & 0o777 | 0o700, exist_ok=True)
            entries = list(os.scandir(folder))
            finished = spared and not spared.isdisjoint(map(Path, entries))
            leftovers = {} if finished else _leftovers(folder, target)
            for entry in entries:
                source = Path(entry)
                if entry.name in (".git", STAGING) or source == self.out or source in spared:
                    continue
                if entry.is_symlink():
                    self._copy_link(source, target / entry.name)
                elif entry.is_dir():
                    pending.append(source)
                elif entry.is_file() and os.access(source, os.R_OK):
                    _copy_file(source, target / entry.name)
                else:
                    problems.append(f"{source}: not copied, as it is not a readable file")
            if leftovers:
                _update(target, leftovers)

    def _copy_link(self, source: Path, target: Path) -> None:
        """A link within the tree leads to the copy; any other leads where it did."""
        leads_to = Path(os.path.normpath(source.parent / source.readlink()))
        within = any(map(leads_to.is_relative_to, self.roots))
        target.unlink(missing_ok=True)
        target.symlink_to(os.path.relpath(leads_to, source.parent) if within else leads_to)

    def put(self, source: Path, skill: Skill, changed: list[str]) -> None:
        """Make the copy of a skill match its result."""
        _update(self.place(source.parent), {path: skill.files.get(path) for path in changed})


def _update(folder: Path, wanted: Changes) -> None:
    if folder.resolve() != folder:
        raise SkillError(f"{folder} is reached through a link, which is never written through")
    with locked(folder):
        recover(folder)
        present = Folder(folder)
        changes = {path: content for path, content in wanted.items() if content != present.get(path)}
        if changes and (file := skill_file(folder)):
            write(folder, file.name, changes, {path: present.get(path) for path in changes}, copy=True)


def _leftovers(source: Path, copy: Path) -> Changes:
    """Deletions of the files that an earlier run made in the copy of a skill."""
    made = set()
    if os.path.lexists(copy / RECORD) or os.path.lexists(copy / STAGING):
        with suppress(SkillError), locked(copy):
            recover(copy)
            if (file := skill_file(copy)) and (record := read_record(read_skill(file))):
                made = set(record.files)
    return {path: None for path in made if not os.path.lexists(source / path)}


def _copy_file(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        old, new = target.lstat(), source.stat()
        if (old.st_size, old.st_mtime_ns, old.st_mode) == (new.st_size, new.st_mtime_ns, new.st_mode):
            return
    # Under a fixed name, so that the next run clears up after a kill.
    draft = target.with_name(_DRAFT)
    try:
        draft.unlink(missing_ok=True)
        shutil.copy2(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
