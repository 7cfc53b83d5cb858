"""Folders and dumps alike, as one stream of skills."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillreducer.dumps.entry import Entry
from skillreducer.errors import SkillError, UsageError
from skillreducer.skill.files import SKILL_FILE
from skillreducer.skill.find import find_skills, shown
from skillreducer.skill.text import readable

_ARCHIVES = (".zip", ".skill", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_TABLES = (".jsonl", ".ndjson", ".jsonl.gz", ".parquet")


def is_dump(path: str | Path) -> bool:
    return str(path).lower().endswith(_ARCHIVES + _TABLES) and os.path.isfile(path)  # noqa: PTH113


def read_entries(paths: Sequence[Path], notes: list[str]) -> Iterator[Entry]:
    """Every skill under the paths. Whatever cannot be read becomes an entry with a problem."""
    dumps = {path.resolve(): path for path in paths if is_dump(path)}
    trees = [path for path in paths if not is_dump(path)]
    for path in trees:
        if os.path.isfile(path) and path.name.lower() != SKILL_FILE:  # noqa: PTH113
            raise UsageError(
                f"{path} is not a SKILL.md, a folder or a dump ({', '.join(_ARCHIVES + _TABLES)})"
            )
    found = find_skills(trees)
    notes += map(readable, found.notes)
    for file in found.skills:
        label = readable(shown(file))
        yield Entry(label=label, place=str(file), folder_name=readable(file.parent.name))
    for dump in dumps.values():
        yield from _read_dump(dump, notes)


def _read_dump(dump: Path, notes: list[str]) -> Iterator[Entry]:
    from skillreducer.dumps.packed import read_packed
    from skillreducer.dumps.rows import read_rows

    label = readable(str(dump))
    try:
        yield from (
            read_rows(dump, label, notes) if label.lower().endswith(_TABLES) else read_packed(dump, label)
        )
    except (SkillError, OSError) as error:
        yield Entry(label=label, held={}, problem=readable(str(error)))
