"""Writing several files so that a skill survives a kill, a full disk or a second run at any moment.

Everything is staged first, with a journal. Files then go into place by rename, in an order that keeps
the skill working. The next run rolls an interrupted write back, or forward once SKILL.md is in place.
"""

import hashlib
import os
import posixpath
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from skillreducer.errors import SkillError
from skillreducer.skill.files import (
    RECORD,
    STAGING,
    Changes,
    Folder,
    Overlay,
    is_inside,
    is_markdown,
    passes_link,
)
from skillreducer.skill.locks import locked
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import MAX_STEPS

_JOURNAL = "journal"
_OPEN_AT_ONCE = 16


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
        repairs = {} if writing else pending_repairs(folder)
        yield Skill(file.name, Overlay(Folder(folder), repairs) if repairs else Folder(folder), folder.name)


def write_all(file: Path, skill: Skill, writes: Iterable[Changes]) -> None:
    """Apply changes in turn to a skill that was `opened`."""
    files = skill.files
    for changes in writes:
        # SKILL.md is always watched: an edit to it outdates whatever was planned.
        write(file.parent, file.name, changes, {path: files.get(path) for path in (*changes, file.name)})
        files = Overlay(files, changes)


def write(folder: Path, skill_file: str, changes: Changes, expected: Changes, copy: bool = False) -> None:
    """Apply the changes, or none. `expected` is what the files held when the changes were planned.

    `folder` is a resolved path. A `copy` may be replaced even where it is read-only like its source.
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
        _stage(list(_drafts(folder, skill_file, entries, changes, expected)))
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
    for path in paths:
        if not _is_own(folder, path):
            raise SkillError(f"{path} is reached through a link, which is never written through")
    places = dict.fromkeys(each for path in paths for each in ("", posixpath.dirname(path), path))
    for place in () if copy else places:
        if not os.access(f"{folder}/{place}", os.W_OK) and (folder / place).exists():
            advice = "make it writable, or restore a copy" if restoring else "use --out to write a copy"
            raise SkillError(f"{(folder / place).name} is read-only; {advice}")


def _is_own(folder: Path, path: str) -> bool:
    return is_inside(path) and not passes_link(folder, path)


class _Draft(NamedTuple):
    file: Path
    content: bytes
    mode: int
    owner: tuple[int, int]


def _drafts(
    folder: Path, skill_file: str, entries: list[_Entry], changes: Changes, expected: Changes
) -> Iterator[_Draft]:
    """Each new content, and each old one that a roll-back could need."""
    for index, entry in enumerate(entries):
        new, old = changes[entry.path], expected[entry.path]
        if new is not None:
            model = (folder / (skill_file if old is None else entry.path)).stat()
            # A new file is as private as the skill, but never executable.
            like = model.st_mode & (0o666 if old is None else 0o7777), (model.st_uid, model.st_gid)
            yield _Draft(folder / f"{STAGING}/{index}.new", new, *like)
            if old is not None and not entry.decisive:
                yield _Draft(folder / f"{STAGING}/{index}.old", old, *like)


def _stage(drafts: list[_Draft]) -> None:
    """Several are written before any is flushed, as the disk then takes them in one go."""
    for start in range(0, len(drafts), _OPEN_AT_ONCE):
        with ExitStack() as stack:
            handles = []
            for draft in drafts[start : start + _OPEN_AT_ONCE]:
                stream = stack.enter_context(draft.file.open("xb"))
                draft.file.chmod(draft.mode)
                if sys.platform != "win32":
                    with suppress(PermissionError):
                        os.fchown(stream.fileno(), *draft.owner)
                stream.write(draft.content)
                stream.flush()
                if sys.platform == "linux":
                    with suppress(OSError):  # only a hint: the disk starts on it now, and nothing waits
                        os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                handles.append(stream.fileno())
            for handle in handles:
                os.fsync(handle)


def _put(folder: Path, path: str, staged: Path | None) -> None:
    target = folder / path
    if staged:
        if "/" in path:
            target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)
        return
    target.unlink(missing_ok=True)
    if "/" in path and target.parent.is_dir() and not any(target.parent.iterdir()):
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
    if not os.path.lexists(staging):
        return
    if staging.is_symlink() or staging.is_file():
        raise SkillError(f"{STAGING} is in the way; remove it")
    for path, staged in _repairs(folder).items():
        _put(folder, path, staged)
    shutil.rmtree(staging)
