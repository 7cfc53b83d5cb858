"""The members of a stranger's zip or tar archive, one at a time, within limits. Nothing is extracted."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from skillreducer.errors import SkillError
from skillreducer.skill.files import MAX_FILE_BYTES, is_inside, too_large

MAX_PATH_CHARACTERS = 1024
_MAX_HEADER_BYTES = 2**16
_TAR_HEADERS = (b"L", b"K", b"x", b"X", b"g")  # long names and pax records
_LINK = "is a link or a device"
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    RuntimeError,  # includes NotImplementedError and RecursionError
)


class ArchiveError(SkillError):
    """The archive is damaged or past a limit. Members yielded before it are sound."""


@dataclass(frozen=True)
class Limits:
    total_bytes: int = 2**29  # unpacked; past this or `members`, reading stops
    members: int = 50_000


@dataclass(frozen=True)
class Member:
    path: str  # relative and confined, unless there is a problem
    content: bytes | None  # None if it has a problem or was not wanted
    executable: bool = False
    problem: str | None = None  # completes a sentence that starts with the path


class _Entry(NamedTuple):
    name: str
    size: int
    mode: int
    is_folder: bool
    problem: str | None
    open: Callable[[], IO[bytes] | None]


def read_archive(
    archive: Path | IO[bytes], limits: Limits | None = None, wanted: Callable[[str], bool] | None = None
) -> Iterator[Member]:
    """Yield each file in stored order. Only `wanted` paths are read; a file object must be seekable."""
    limits = limits or Limits()
    total = 0
    try:
        with archive.open("rb") if isinstance(archive, Path) else nullcontext(archive) as file:
            is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
            file.seek(0)
            for count, entry in enumerate(_zip_entries(file) if is_zip else _tar_entries(file), 1):
                total += entry.size
                if count > limits.members:
                    raise ArchiveError(f"the archive has more than the limit of {limits.members:,} entries")
                if total > limits.total_bytes:
                    raise ArchiveError(f"the archive unpacks past the limit of {limits.total_bytes:,} bytes")
                if not entry.is_folder:
                    yield _member(entry, wanted)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise ArchiveError(f"not a readable zip or tar archive: {cause}") from error


def _member(entry: _Entry, wanted: Callable[[str], bool] | None) -> Member:
    path = entry.name.removeprefix("./")
    if len(path) > MAX_PATH_CHARACTERS:
        return Member(path[:MAX_PATH_CHARACTERS], None, problem="has too long a path")
    if not is_inside(path):
        return Member(path, None, problem="has an unsafe path")
    if entry.problem:
        return Member(path, None, problem=entry.problem)
    if entry.size > MAX_FILE_BYTES:
        return Member(path, None, problem=too_large(path))
    executable = bool(entry.mode & stat.S_IXUSR)
    if (wanted and not wanted(path)) or not (stream := entry.open()):
        return Member(path, None, executable)
    with stream:
        return Member(path, stream.read(entry.size), executable)


def _zip_entries(file: IO[bytes]) -> Iterator[_Entry]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            name = info.filename.replace("\\", "/")  # as PowerShell writes them
            mode = info.external_attr >> 16
            problem = None
            if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
                problem = _LINK
            elif info.flag_bits & 1:
                problem = "is encrypted"
            elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                problem = "is not compressed with deflate"  # zipfile puts no bound on other methods' output
            yield _Entry(name, info.file_size, mode, name.endswith("/"), problem, partial(archive.open, info))


class _BoundedInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile's hook for subclasses. It would read an extended header of any size into memory.
        if self.type in _TAR_HEADERS and not 0 <= self.size <= _MAX_HEADER_BYTES:
            raise ArchiveError(f"the archive has a header past the limit of {_MAX_HEADER_BYTES:,} bytes")
        return super()._proc_member(archive)  # type: ignore[misc,no-any-return]


def _tar_entries(file: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=file, tarinfo=_BoundedInfo) as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or memory grows with the archive
            if info.size < 0:
                raise tarfile.ReadError("a negative size")
            problem = None if info.isreg() else _LINK
            opener = partial(archive.extractfile, info)
            yield _Entry(info.name, info.size, info.mode, info.isdir(), problem, opener)
