"""Writing several files so that a skill survives a kill, a full disk or a second run at any moment.

Everything is staged first, with a journal. Files then go into place by rename, in an order that keeps
the skill working. The next run rolls an interrupted write back, or forward once SKILL.md is in place.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from skillreducer.errors import SkillError
from skillreducer.skill.files import RECORD, STAGING, Changes, Folder, Overlay, is_inside, is_markdown
from skillreducer.skill.locks import locked
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import MAX_STEPS

_JOURNAL = "journal"


class _Entry(msgspec.Struct):
    path: str
    old: str | None  # digests; None where there is no file
    new: str | None
    decisive: bool  # once this is in place, the write goes forward


def _digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


@contextmanager
def opened(file: Path, writing: bool) -> Iterator[Skill]:
    """The skill, with other runs kept out and any interrupted write settled, if only in memory."""
    folder = file.parent
    with locked(folder):
        if writing:
            recover(folder)
        yield Skill(file.name, Overlay(Folder(folder), pending_repairs(folder)), folder.name)


def write_all(file: Path, skill: Skill, writes: Iterable[Changes]) -> None:
    """Apply changes in turn to a skill that was `opened`."""
    files = skill.files
    for changes in writes:
        # SKILL.md is always watched: an edit to it outdates whatever was planned.
        write(file.parent, file.name, changes, {path: files.get(path) for path in (*changes, file.name)})
        files = Overlay(files, changes)


def write(folder: Path, skill_file: str, changes: Changes, expected: Changes, copy: bool = False) -> None:
    """Apply the changes, or none. `expected` is what the files held when the changes were planned.

    A `copy` may be replaced even where it is read-only like its source.
    """
    if not changes:
        return
    staging = folder / STAGING
    restoring = changes.get(RECORD, b"") is None
    # Whatever is pointed to comes before its pointer, and text leaves a file only once it stands elsewhere.
    order = sorted(
        changes,
        key=lambda path: (
            changes[path] is None,
            (path == skill_file) != restoring,
            expected[path] is not None and path != RECORD,
            (path == RECORD) == restoring,
            path,
        ),
    )
    decisive = skill_file if skill_file in changes else order[-1]
    entries = [
        _Entry(path, _digest(expected[path]), _digest(changes[path]), path == decisive) for path in order
    ]
    try:
        _refuse_unwritable(folder, order, copy, restoring)
        staging.mkdir()
        for index, path in enumerate(order):
            if (new := changes[path]) is None:
                continue
            model = folder / (path if expected[path] is not None else skill_file)
            _stage(staging / f"{index}.new", new, model, same_file=expected[path] is not None)
            if (old := expected[path]) is not None and path != decisive:
                _stage(staging / f"{index}.old", old, model, same_file=True)
        (staging / _JOURNAL).write_bytes(msgspec.json.encode(entries))
        present = Folder(folder)
        if stale := [path for path in expected if present.get(path) != expected[path]]:
            raise SkillError(f"{stale[0]} changed during the run; run again")
        for index, path in enumerate(order):
            _put(folder, path, None if changes[path] is None else staging / f"{index}.new")
        shutil.rmtree(staging)
    except BaseException as error:
        with suppress(OSError, SkillError):
            recover(folder)
        if isinstance(error, OSError):
            raise SkillError(f"cannot write: {error.strerror or error}") from error
        raise


def _refuse_unwritable(folder: Path, paths: list[str], copy: bool, restoring: bool) -> None:
    advice = "make it writable, or restore a copy" if restoring else "use --out to write a copy"
    for path in paths:
        if not _is_own(folder, path):
            raise SkillError(f"{path} is reached through a link, which is never written through")
        for place in () if copy else (folder, (folder / path).parent, folder / path):
            if place.exists() and not os.access(place, os.W_OK):
                raise SkillError(f"{place.name} is read-only; {advice}")


def _is_own(folder: Path, path: str) -> bool:
    return is_inside(path) and Path(os.path.realpath(folder / path)) == folder / path


def _stage(file: Path, content: bytes, model: Path, same_file: bool) -> None:
    status = model.stat()
    with file.open("xb") as stream:
        # A new file is as private as the skill, but never executable.
        file.chmod(status.st_mode & (0o7777 if same_file else 0o666))
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.fchown(stream.fileno(), status.st_uid, status.st_gid)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _put(folder: Path, path: str, staged: Path | None) -> None:
    target = folder / path
    if staged:
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)
        return
    target.unlink(missing_ok=True)
    if target.parent != folder and target.parent.is_dir() and not any(target.parent.iterdir()):
        target.parent.rmdir()


def _repairs(folder: Path) -> dict[str, Path | None]:
    """For each file of an interrupted write, the staged file that belongs there, or None for no file."""
    if not os.path.lexists(folder / STAGING):
        return {}
    files = Folder(folder)
    try:
        entries = msgspec.json.decode(files[f"{STAGING}/{_JOURNAL}"], type=list[_Entry])
    except (KeyError, ValueError, RecursionError):
        return {}  # interrupted while staging, before anything was touched
    paths = {entry.path for entry in entries if entry.path == RECORD or is_markdown(entry.path)}
    if len(paths) != len(entries) or len(paths) > 2 * MAX_STEPS:
        return {}  # no write of ours left this
    forward = any(
        entry.decisive
        and (f"{STAGING}/{index}.new" not in files if entry.new else entry.path not in files)
        and _digest(files.get(entry.path)) != entry.old
        for index, entry in enumerate(entries)
    )
    repairs: dict[str, Path | None] = {}
    for index, entry in list(enumerate(entries))[:: 1 if forward else -1]:
        unwanted, wanted = (entry.old, entry.new) if forward else (entry.new, entry.old)
        staged = f"{STAGING}/{index}.{'new' if forward else 'old'}"
        # A file that matches neither side has been edited since, and stays.
        if not _is_own(folder, entry.path) or _digest(files.get(entry.path)) not in (unwanted, None):
            continue
        if wanted is None:
            repairs[entry.path] = None
        elif _is_own(folder, staged) and _digest(files.get(staged)) == wanted:
            repairs[entry.path] = folder / staged
    return repairs


def pending_repairs(folder: Path) -> Changes:
    """What `recover` would change, for runs that write nothing."""
    return {path: staged.read_bytes() if staged else None for path, staged in _repairs(folder).items()}


def recover(folder: Path) -> None:
    """Settle an interrupted write and remove its traces."""
    staging = folder / STAGING
    if staging.is_symlink() or staging.is_file():
        raise SkillError(f"{STAGING} is in the way; remove it")
    if staging.exists():
        for path, staged in _repairs(folder).items():
            _put(folder, path, staged)
        shutil.rmtree(staging)
