"""Answers on disk, one file each, named by what was asked."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

import msgspec

from skillreducer.errors import UsageError
from skillreducer.models.usage import Tally


@contextmanager
def storing_in(folder: Path) -> Iterator[None]:
    """Stop the run when answers cannot be kept: going on would pay for them twice."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot keep answers in {folder}: {error.strerror or error}") from error


def write_whole(path: Path, content: bytes) -> None:
    """Another run or an answerer may be reading, so the file appears whole or not at all."""
    draft = path.with_name(f".{token_hex(8)}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


class Entry(msgspec.Struct):
    text: str
    tally: Tally
    format: int = 1


class Cache:
    def __init__(self, folder: Path | None) -> None:
        if folder is None:
            from platformdirs import user_cache_path

            folder = user_cache_path("skillreducer", appauthor=False)
        self._folder = folder / "answers"
        with storing_in(self._folder):
            # Private, because answers quote the user's skills.
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()

    def get(self, key: str) -> Entry | None:
        try:
            return msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=Entry)
        except (OSError, ValueError, msgspec.DecodeError):
            return None

    def put(self, key: str, entry: Entry) -> None:
        with storing_in(self._folder):
            write_whole(self._folder / f"{key}.json", msgspec.json.encode(entry))
