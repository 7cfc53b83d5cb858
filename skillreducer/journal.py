"""The results so far of a long run, so that a killed one goes on where it stopped."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import IO, Generic, TypeVar

import msgspec

from skillreducer.skill.files import Files

R = TypeVar("R")

FORMAT = 1
JOURNAL = ".skillreducer-progress.jsonl"  # its name in an output folder


def stamp(about: object, files: Files, folder: str | None) -> str:
    """Changes whenever a skill does. Files in a `folder` on disk are not read."""
    digest = blake2b(ascii(about).encode(), digest_size=12)
    for path in files:
        if folder is None:
            digest.update(ascii((path, len(files[path]))).encode())
            digest.update(files[path])
        else:
            status = os.lstat(f"{folder}/{path}")
            digest.update(ascii((path, status.st_size, status.st_ctime_ns, status.st_mtime_ns)).encode())
    return digest.hexdigest()


class Journal(Generic[R]):
    """One JSON line a result, under its skill's stamp. A line that a kill tore is passed over."""

    def __init__(self, file: Path, kind: type[R], settings: object) -> None:
        self.file = file
        self.earlier: dict[str, R] = {}
        self._head = msgspec.json.encode({"format": FORMAT, "code": _code(), "settings": settings}) + b"\n"
        self._stream: IO[bytes] | None = None
        decoder = msgspec.json.Decoder(tuple[str, kind])  # type: ignore[valid-type]
        if not os.path.isfile(file):  # noqa: PTH113 (opening a pipe would wait for ever)
            return
        with suppress(OSError), file.open("rb") as stream:
            for line in stream if stream.readline(len(self._head)) == self._head else ():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    stamp, result = decoder.decode(line)
                    self.earlier[stamp] = result

    @contextmanager
    def recording(self) -> Iterator[None]:
        """The file is deleted once the work is done. Where it cannot be written, the work still goes on."""
        with suppress(OSError):
            self.file.parent.mkdir(parents=True, exist_ok=True)
            if not self.earlier:
                self.file.unlink(missing_ok=True)
            self.file.touch(0o600)
            self._stream = self.file.open("ab", buffering=0)
            self._stream.write(b"\n" if self.earlier else self._head)
        try:
            yield
        finally:
            if self._stream:
                self._stream.close()
        with suppress(OSError):
            self.file.unlink()

    def add(self, stamp: str, result: R) -> None:
        if self._stream and stamp:
            with suppress(OSError):
                self._stream.write(msgspec.json.encode((stamp, result)) + b"\n")


def _code() -> str:
    """Tells one installation from the next, since results must not outlive an upgrade."""
    return blake2b(str(Path(__file__).stat().st_mtime_ns).encode(), digest_size=8).hexdigest()
