"""A skill's changes as a patch."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from skillreducer.skill.files import RECORD, Files
from skillreducer.skill.text import split_lines


def patch(folder: Path, before: Files, after: Files, paths: Iterable[str]) -> str:
    """The record is left out."""
    lines: list[str] = []
    for path in paths:
        if path != RECORD:
            old, new = before.get(path), after.get(path)
            name = (folder / path).as_posix()
            lines += difflib.unified_diff(
                split_lines((old or b"").decode()),
                split_lines((new or b"").decode()),
                "/dev/null" if old is None else name,
                "/dev/null" if new is None else name,
            )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
