"""Keeping two runs out of one folder."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillreducer.errors import SkillError

LOCK_SECONDS = 5


@contextmanager
def locked(folder: Path, what: str = "this skill") -> Iterator[None]:
    """Keep other runs out of a folder. The lock dies with the process and leaves no file."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise SkillError(f"another run is working on {what}") from None
                time.sleep(0.02)
        yield
    finally:
        os.close(handle)


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Make an output folder, and keep other runs out of it."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SkillError(f"cannot write to {out}: {error.strerror}") from error
    if not os.access(out, os.R_OK | os.W_OK | os.X_OK):
        raise SkillError(f"cannot write to {out}: it is read-only")
    with locked(out, str(out)):
        yield
