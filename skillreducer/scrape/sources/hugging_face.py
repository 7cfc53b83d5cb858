"""Hugging Face data sets, and local copies of them, with one SKILL.md in each row.

Tables are told apart by their columns. The data set's card is never read: it may point anywhere.
"""

import glob
import os
import posixpath
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from skillreducer.dumps.rows import is_gitskills_stray
from skillreducer.errors import SkillError, UsageError
from skillreducer.scrape.folders import Choice, Folders, normal_folder
from skillreducer.scrape.package import Listing, Origin, Place, Problem, Scraped, fingerprint, versioned
from skillreducer.scrape.session import Session
from skillreducer.scrape.sources.repository import SHORTHAND
from skillreducer.scrape.tree import MemoryTree
from skillreducer.skill.files import SKILL_FILE

Record = Mapping[str, Any]

SUFFIXES = (".parquet", ".jsonl", ".jsonl.gz")
TEXT_COLUMNS = ("content", "skill_md", "text")
_BUNDLED_COLUMNS = {"repo_full_name", "artifact_path", "entry_name", "entry_type", "content"}
_REPOSITORY_COLUMNS = {"full_name", "license"}
_UNLISTED = "other files are missing: the data set lists only part of this folder"


def listing(session: Session, name: str) -> Listing:
    if not find_spec("datasets"):
        raise UsageError('hf: sources need the datasets library; install it with pip install ".[datasets]"')
    if not name or not (_local(name) or SHORTHAND.fullmatch(name.partition("@")[0])):
        raise UsageError(f"'{name}' is neither a data set's owner/name nor a path")
    return _packages(session, name)


def _local(name: str) -> Path | None:
    path = os.path.expanduser(name)  # noqa: PTH111 (Path raises on an unknown user)
    return Path(path).absolute() if os.path.exists(path) else None  # noqa: PTH110 (and on a long name)


def _packages(session: Session, name: str) -> Listing:
    local = _local(name)
    is_local = local is not None
    root = local or _snapshot(name)
    named = (path for path in (root, *root.rglob("*")) if path.name.lower().endswith(SUFFIXES))
    files = sorted(path for path in named if not path.is_dir())  # Spark names a folder of parts x.parquet
    if not files:
        raise SkillError("it holds no Parquet or JSON Lines file")
    stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    version = fingerprint(stamps) if is_local else root.name
    source = f"hf:{name if is_local else name.partition('@')[0]}"
    origin = Origin(source, root.stem if is_local else source[3:], version=None if is_local else version)
    data = _DataSet(session, files, origin)
    for file in files:
        yield versioned(f"{source} {file.relative_to(root).as_posix()}", version, partial(data.skills, file))


def _snapshot(name: str) -> Path:
    """Download the tables into the Hub's cache, which resumes, and skips files that have not changed."""
    from huggingface_hub import snapshot_download

    repo, _, revision = name.partition("@")
    patterns = [f"*{suffix}" for suffix in SUFFIXES]
    try:
        return Path(
            snapshot_download(repo, repo_type="dataset", revision=revision or None, allow_patterns=patterns)
        )
    except Exception as error:  # the library's failures share no base class
        raise SkillError(f"cannot download the data set: {' '.join(str(error).split())[:300]}") from error


def _records(file: Path) -> Iterator[Record]:
    from datasets import IterableDataset

    if "::" in str(file):  # datasets would take what follows for another location
        raise SkillError(f"{file.name} cannot be read: its path holds '::'")
    read = IterableDataset.from_parquet if file.suffix.lower() == ".parquet" else IterableDataset.from_json
    try:
        # As Arrow, so that no column is decoded as media, which would open the path or URL that it holds.
        for batch in read(glob.escape(str(file))).with_format("arrow").iter(256):
            yield from batch.rename_columns([name.lower() for name in batch.column_names]).to_pylist()
    except Exception as error:  # as above
        raise SkillError(f"{file.name} cannot be read: {error}") from error


def _text(record: Record, *columns: str) -> str | None:
    return next((value for name in columns if isinstance(value := record.get(name), str) and value), None)


class _DataSet:
    def __init__(self, session: Session, files: list[Path], origin: Origin) -> None:
        self._session, self._files, self._origin = session, files, origin

    def _table(self, file: Path) -> tuple[str, Iterator[Record]]:
        records = _records(file)
        if (first := next(records, None)) is None:
            return "empty", records
        if first.keys() >= _BUNDLED_COLUMNS:
            kind = "bundled"
        elif not first.keys().isdisjoint(TEXT_COLUMNS):
            kind = "skills"
        else:
            kind = "repositories" if first.keys() >= _REPOSITORY_COLUMNS else "unknown"
        return kind, chain([first], records)

    @cached_property
    def _lookup(self) -> sqlite3.Connection:
        """Bundled files and licences, on disk: GitSkills has seven million of the first."""
        file = self._session.scratch / f"{fingerprint([self._origin.source, self._origin.version])}.sqlite"
        file.unlink(missing_ok=True)
        lookup = self._session.resources.enter_context(closing(sqlite3.connect(file)))
        lookup.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE bundled (repo, skill, name, content);"
            "CREATE TABLE licences (repo PRIMARY KEY, licence);"
        )
        for table in self._files:
            try:
                kind, records = self._table(table)
            except SkillError:
                continue  # reported when its own turn comes
            if kind == "bundled":
                columns = ("repo_full_name", "artifact_path", "entry_name", "content")
                rows = ([_text(r, name) for name in columns] for r in records if r["entry_type"] == "file")
                lookup.executemany("INSERT INTO bundled VALUES (?, ?, ?, ?)", rows)
            elif kind == "repositories":
                rows = ([_text(r, "full_name"), _text(r, "license")] for r in records)
                lookup.executemany("INSERT OR IGNORE INTO licences VALUES (?, ?)", rows)
        lookup.executescript("CREATE INDEX by_skill ON bundled (repo, skill)")
        return lookup

    def skills(self, file: Path) -> Iterator[Scraped | Problem]:
        kind, records = self._table(file)
        where = f"{self._origin.source} {file.name}"
        if kind == "unknown":
            yield Problem(where, f"it has none of the columns {', '.join(TEXT_COLUMNS)}", failed=False)
        if kind != "skills":
            return
        try:
            lookup = self._lookup  # here, so that a damaged table is read once and not once a row
        except sqlite3.Error as error:
            raise SkillError(f"its tables cannot be joined: {error}") from error
        seen: set[Place] = set()
        for number, record in enumerate(records, 1):
            try:
                for skill in self._skill(record, lookup):
                    if isinstance(skill, Scraped):
                        if skill.place in seen:
                            skill = replace(skill, path=f"{skill.path} (row {number})".strip())
                        seen.add(skill.place)
                    yield skill
            except SkillError as error:
                yield Problem(f"{where}, row {number}", str(error))

    def _skill(self, record: Record, lookup: sqlite3.Connection) -> Iterator[Scraped | Problem]:
        text, repo = _text(record, *TEXT_COLUMNS), _text(record, "repo_full_name", "repo")
        path = _text(record, "path") or ""
        folder, name = posixpath.split(path)
        if not text or ("." in name and name.lower() != SKILL_FILE):
            return  # a copy whose text is in another row, or some other file
        if "dedup_primary" in record and is_gitskills_stray(path, text):
            return
        if name.lower() != SKILL_FILE:
            folder, name = path, "SKILL.md"
        folder = normal_folder(folder.lstrip("/"))
        bundled = lookup.execute(
            "SELECT name, content FROM bundled WHERE repo = ? AND skill = ? AND name NOT NULL", (repo, path)
        )
        files = {entry: None if content is None else content.encode() for entry, content in bundled}
        licence = lookup.execute("SELECT licence FROM licences WHERE repo = ?", (repo,)).fetchone()
        origin = replace(
            self._origin,
            collection=repo or self._origin.collection,
            repo=repo,
            commit=_text(record, "commit"),
            licence=_text(record, "license", "licence") or (licence[0] if licence else None),
        )
        choice = Choice("", posixpath.basename(folder) or _text(record, "name"))
        for skill in Folders(MemoryTree(files | {name: text.encode()})).take(origin, [choice]):
            if isinstance(skill, Scraped):
                partial_list = record.get("composition_truncated") or record.get("composition_fetched") == 0
                unlisted = (_UNLISTED,) if partial_list else ()
                skill = replace(skill, path=folder, omitted=skill.omitted + unlisted)
            yield skill
