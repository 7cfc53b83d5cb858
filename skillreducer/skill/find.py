"""Finding skills in trees, each once, without following links out of them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from skillreducer.errors import UsageError
from skillreducer.skill.files import SKILL_FILE, SKIPPED_FOLDERS, STAGING, real_path

Paths = str | Path | Iterable[str | Path]

_NEVER_WORTH_MENTIONING = {".git", ".hg", ".svn", "__pycache__", STAGING}


@dataclass
class Found:
    paths: list[Path]  # as they were named
    skills: list[Path] = field(default_factory=list)  # each SKILL.md, with links resolved, in order
    notes: list[str] = field(default_factory=list)  # what was passed over, and why


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]


def find_skills(
    paths: Iterable[str | Path],
    exclude: Callable[[Path], bool] | None = None,
    apart: str | Path | None = None,
) -> Found:
    """Find every skill under the paths. `exclude` prunes folders met on the way, never a named one.

    `apart` is an output folder, which is passed over in silence.
    """
    named = [_checked(Path(path)) for path in paths]
    roots = {Path(os.path.realpath(path)) for path in named}
    found = Found(named)
    skills: set[Path] = set()
    skipped: Counter[str] = Counter()
    seen = {os.path.realpath(apart)} if apart else set()

    def add(file: Path, linked: bool) -> None:
        real = Path(os.path.realpath(file)) if linked else file
        if linked and real.name.lower() != SKILL_FILE:
            found.notes.append(f"{file}: a link to {real.name}, which is not a SKILL.md; left alone")
        else:
            skills.add(real)

    def leads_within(link: Path) -> bool:
        real = Path(real_path(link))
        if not os.path.exists(link):  # noqa: PTH110 (Path.exists can raise)
            found.notes.append(f"{link}: a broken link")
        elif roots.isdisjoint((real, *real.parents)):
            found.notes.append(f"{link}: a link that leads outside the given paths; left alone")
        else:
            return True
        return False

    pending = []
    for path in named:
        if path.is_dir():
            pending.append(os.path.realpath(path))
        else:
            add(path.parent.resolve() / path.name, linked=True)
    while pending:
        folder = pending.pop()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            found.notes.append(f"{folder}: cannot be listed: {error.strerror}")
            continue
        for entry in entries:
            link = entry.is_symlink()
            if os.path.isdir(entry) if link else entry.is_dir():  # noqa: PTH112
                if entry.name in SKIPPED_FOLDERS:
                    skipped[entry.name] += entry.name not in _NEVER_WORTH_MENTIONING
                elif exclude and exclude(Path(entry)):
                    skipped["excluded by settings"] += 1
                elif not link or leads_within(Path(entry)):
                    pending.append(os.path.realpath(entry) if link else entry.path)
            elif entry.name.lower() == SKILL_FILE and (not link or leads_within(Path(entry))):
                add(Path(entry), link)
    found.skills = _one_per_folder(skills, found.notes)
    found.notes.sort()
    if +skipped:
        counts = ", ".join(f"{name} ({count})" for name, count in sorted((+skipped).items()))
        found.notes.append(f"skipped folders: {counts}")
    return found


def require_readable(path: Path) -> None:
    try:
        if path.is_dir():
            os.scandir(path).close()
        else:
            path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"{path} does not exist") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None


def _checked(path: Path) -> Path:
    require_readable(path)
    if not path.is_dir() and path.name.lower() != SKILL_FILE:
        raise UsageError(f"{path} is neither a SKILL.md nor a folder")
    return path


def _one_per_folder(skills: set[Path], notes: list[str]) -> list[Path]:
    chosen: dict[Path, Path] = {}
    for file in sorted(skills, key=str):  # upper case sorts first
        if chosen.setdefault(file.parent, file) != file:
            notes.append(f"{file}: left alone, as {chosen[file.parent].name} is this folder's skill")
    return list(chosen.values())


def skill_file(folder: Path) -> Path | None:
    """The folder's SKILL.md, in whatever letter case."""
    try:
        names = [name for name in os.listdir(folder) if name.lower() == SKILL_FILE]  # noqa: PTH208
    except OSError:
        return None
    return folder / min(names) if names else None


def installed_in(folder: Path) -> list[Path]:
    """The SKILL.md of each skill directly in a folder."""
    try:
        children = sorted(folder.iterdir(), key=str)
    except OSError:
        return []
    return [file for child in children if (file := skill_file(child))]


def shown(file: Path) -> str:
    """A path as the user would type it."""
    return str(file).removeprefix(os.path.join(os.getcwd(), ""))  # noqa: PTH109, PTH118 (much quicker)
