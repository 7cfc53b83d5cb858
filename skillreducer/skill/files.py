"""A skill's files as a read-only mapping from relative POSIX path to bytes."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from skillreducer.errors import SkillError
from skillreducer.skill.text import MAX_TEXT_BYTES

Files = Mapping[str, bytes]
Changes = Mapping[str, bytes | None]  # None deletes the file

SKILL_FILE = "skill.md"  # compared in lower case
RECORD = ".skillreducer.json"
STAGING = ".skillreducer.tmp"
SKIPPED_FOLDERS = frozenset({".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules", STAGING})
MAX_FILE_BYTES = 16 * 2**20

_NO_NAMES = frozenset({"", ".", "..", ".git"})
_JUNCTION = 0xA0000003  # the other way in which Windows links a folder
# A drive, a Windows separator, NUL, or a name that is not UTF-8 and so cannot be recorded.
_NOT_PORTABLE = re.compile(r"^.?:|[\\\x00\ud800-\udfff]")


def is_skill_file(path: str) -> bool:
    """Whether a path with forward slashes names a SKILL.md, in any letter case."""
    return path.rpartition("/")[2].lower() == SKILL_FILE


def is_inside(path: str) -> bool:
    """Whether a path from an untrusted source names something strictly within its folder."""
    return not _NOT_PORTABLE.search(path) and _NO_NAMES.isdisjoint(path.lower().split("/"))


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def real_path(path: str | Path) -> str:
    """With links resolved, if they lead anywhere. `realpath` alone overflows the stack on a long chain."""
    return os.path.realpath(path) if os.path.exists(path) else os.path.abspath(path)  # noqa: PTH100, PTH110


def passes_link(folder: Path, path: str) -> bool:
    """Whether the way from a folder to a path within it leads through a link. Quicker than resolving it."""
    return any(_is_link(f"{folder}/{each}") for each in accumulate(path.split("/"), "{}/{}".format))


def _is_link(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def too_large(path: str) -> str:
    """Why a file past MAX_FILE_BYTES is refused. Markdown is held to a lower limit, so that one is named."""
    return f"is larger than the limit of {(MAX_TEXT_BYTES if is_markdown(path) else MAX_FILE_BYTES) >> 20} MB"


class Folder(Files):
    """A folder on disk. Each file is read once, so a run sees one version of it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._read: dict[str, bytes] = {}
        self._sizes: dict[str, int | None] = {}

    def _size(self, path: object) -> int | None:
        if not isinstance(path, str):
            return None
        if path not in self._sizes:
            size = None  # stored only once known, as threads share a folder
            with suppress(OSError):
                status = os.stat(f"{self.root}/{path}") if is_inside(path) else None  # noqa: PTH116
                if status and stat.S_ISREG(status.st_mode) and self._confines(path):
                    size = status.st_size
            self._sizes[path] = size
        return self._sizes[path]

    def _confines(self, path: str) -> bool:
        return not passes_link(self.root, path) or (self.root / path).resolve().is_relative_to(
            self.root.resolve()
        )

    def __contains__(self, path: object) -> bool:
        return self._size(path) is not None

    def __getitem__(self, path: str) -> bytes:
        if path not in self._read:
            size = self._size(path)
            if size is None:
                raise KeyError(path)
            if size > MAX_FILE_BYTES:
                raise SkillError(f"{path} {too_large(path)}")
            try:
                with open(f"{self.root}/{path}", "rb", buffering=0) as stream:  # noqa: PTH123 (quicker)
                    self._read[path] = stream.readall()
            except OSError as error:
                raise SkillError(f"{path} cannot be read: {error.strerror}") from error
        return self._read[path]

    @cached_property
    def _listing(self) -> tuple[list[str], list[str]]:
        own: list[str] = []
        foreign: list[str] = []
        pending = [""]
        while pending:
            prefix = pending.pop()
            try:
                entries = list(os.scandir(f"{self.root}/{prefix}"))
            except OSError:
                foreign.append(prefix[:-1])
                continue
            if prefix and any(entry.name.lower() == SKILL_FILE for entry in entries):
                foreign.append(prefix[:-1])
                continue
            for entry in entries:
                if not is_inside(prefix + entry.name):
                    foreign.append(prefix + entry.name)
                elif entry.is_file(follow_symlinks=False):
                    own.append(prefix + entry.name)
                elif not entry.is_dir(follow_symlinks=False):
                    foreign.append(prefix + entry.name)
                elif entry.name not in SKIPPED_FOLDERS:
                    pending.append(f"{prefix}{entry.name}/")
        return sorted(own), sorted(foreign)

    @property
    def foreign(self) -> list[str]:
        """Paths that exist but are not this skill's to write: links, nested skills, devices."""
        return self._listing[1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing[0])

    def __len__(self) -> int:
        return len(self._listing[0])


class Overlay(Files):
    """Files as they would be after some changes."""

    def __init__(self, base: Files, changes: Changes) -> None:
        self.base = base
        self.changes = changes

    def __contains__(self, path: object) -> bool:
        if isinstance(path, str) and path in self.changes:
            return self.changes[path] is not None
        return path in self.base

    def __getitem__(self, path: str) -> bytes:
        content = self.changes[path] if path in self.changes else self.base[path]
        if content is None:
            raise KeyError(path)
        return content

    def __iter__(self) -> Iterator[str]:
        kept = {path for path in self.base if path not in self.changes}
        return iter(sorted(kept | {path for path, content in self.changes.items() if content is not None}))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def markdown_files(files: Files) -> Iterator[tuple[str, bytes]]:
    """The path and content of each Markdown file that can be read."""
    for path in filter(is_markdown, files):
        with suppress(SkillError, KeyError):
            yield path, files[path]


def foreign_paths(files: Files) -> list[str]:
    while isinstance(files, Overlay):
        files = files.base
    return files.foreign if isinstance(files, Folder) else []
