"""The skills in a JSONL or Parquet table, one to a row."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from skillreducer.dumps.entry import Entry
from skillreducer.errors import SkillError, UsageError
from skillreducer.skill.files import SKILL_FILE, is_inside, is_skill_file

MAX_ROW_BYTES = 64 * 2**20
NO_PYARROW = 'Parquet needs pyarrow: run pip install ".[parquet]" in a clone'

_BATCH_ROWS = 256
_LINK_TARGET = re.compile(r"(?=\S*/|\S*\.(?i:md)\Z)[^\n]{1,4096}")
_NO_TEXT = "it has no content, text, skill_md or files"


class _File(Struct):
    path: str
    contents: str | None = None
    content: str | None = None


class Row(Struct):
    """The columns that are understood. Others are never read."""

    content: str | None = None
    text: str | None = None
    skill_md: str | None = None
    files: list[_File] | dict[str, str | None] | None = None
    path: str | None = None
    repo_full_name: str | None = None
    repo: str | None = None
    name: Any = None
    dedup_primary: bool | int | None = None  # GitSkills keeps a text with only one of its copies
    artifact_path: str | None = None  # marks GitSkills' table of the files beside skills


def is_gitskills_stray(path: str, text: str) -> bool:
    """GitSkills also holds files such as `my-skill.md`, and links, whose text is their target's path."""
    return not is_skill_file(path) or bool(_LINK_TARGET.fullmatch(text))


def read_rows(table: Path, label: str, notes: list[str]) -> Iterator[Entry]:
    rows = _parquet_rows(table) if table.suffix.lower() == ".parquet" else _json_rows(table)
    textless = strays = 0
    for number, row in rows:
        if isinstance(row, str):
            yield Entry(label=f"{label}#{number}", held={}, problem=row)
        elif row.artifact_path is not None:
            notes.append(f"{label}: passed over, as it lists the files beside skills and not skills")
            return
        elif row.dedup_primary is not None and row.content is None:
            textless += 1
        elif row.dedup_primary is not None and is_gitskills_stray(row.path or "", row.content or ""):
            strays += 1
        else:
            yield _entry(label, number, row)
    if textless:
        notes.append(f"{label}: {textless:,} rows were passed over, as the data set keeps no text for them")
    if strays:
        notes.append(f"{label}: {strays:,} rows were passed over, as they are links or not named SKILL.md")


def _json_rows(table: Path) -> Iterator[tuple[int, Row | str]]:
    decoder = msgspec.json.Decoder(Row)
    try:
        with gzip.open(table) if table.suffix.lower() == ".gz" else table.open("rb", 2**20) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_BYTES + 1), b""), 1):
                if len(line) > MAX_ROW_BYTES:
                    raise SkillError(f"row {number} is larger than the limit of {MAX_ROW_BYTES >> 20} MB")
                if number == 1 and b"\0" in line:
                    raise SkillError("it is not UTF-8; save it as UTF-8")
                if line.isspace():
                    continue
                try:
                    yield number, decoder.decode(line.removeprefix(b"\xef\xbb\xbf"))
                except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                    yield number, f"the row is not a skill in JSON: {error}"
    except (EOFError, zlib.error) as error:
        raise SkillError(f"not a readable gzip file: {error}") from error


def _parquet_rows(table: Path) -> Iterator[tuple[int, Row | str]]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise UsageError(NO_PYARROW) from None
    try:
        # Buffered, or a whole row group is read into memory.
        with ParquetFile(table, buffer_size=2**20, pre_buffer=False) as file:
            columns = [name for name in file.schema_arrow.names if name in Row.__struct_fields__]
            if not {"content", "text", "skill_md", "files"}.intersection(columns):
                raise SkillError(f"not a table of skills: {_NO_TEXT} column")
            batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
            for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                try:
                    yield number, msgspec.convert(row, Row)
                except msgspec.ValidationError as error:
                    yield number, f"the row is not a skill: {error}"
    except (pyarrow.ArrowException, UnicodeDecodeError) as error:
        raise SkillError(f"not a readable Parquet file: {error}") from error


def _entry(label: str, number: int, row: Row) -> Entry:
    listed = row.files or {}
    if isinstance(listed, list):
        listed = {file.path: file.content if file.contents is None else file.contents for file in listed}
    listed = {path.removeprefix("./"): text for path, text in listed.items()}
    held = {
        path: text.encode() for path, text in sorted(listed.items()) if text is not None and is_inside(path)
    }
    parts = f"{row.repo_full_name or row.repo or ''}/{row.path or ''}".replace("\\", "/").split("/")
    parts = [part for part in parts if is_inside(part)]
    named = parts.pop() if parts and parts[-1].lower() == SKILL_FILE else "SKILL.md"
    file_name = min((path for path in held if path.lower() == SKILL_FILE), default=named)
    for text in (row.text, row.content, row.skill_md):
        if text is not None:
            held[file_name] = text.encode()
    folder_name = parts[-1] if parts and row.path else ""
    if not folder_name:
        usable = isinstance(row.name, str) and is_inside(row.name) and "/" not in row.name
        parts.append(row.name[:64] if usable else f"row-{number}")
    place = "/".join([*parts, file_name])
    return Entry(
        label=f"{label}#{number}/{place}",
        place=place,
        held=held,
        unread=tuple(path for path in listed if path not in held),
        whole=bool(listed),
        folder_name=folder_name,
        problem=None if file_name in held else f"the row holds no SKILL.md: {_NO_TEXT} that gives one",
    )
