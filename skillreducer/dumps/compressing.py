"""`compress` over dumps. Workers get bytes and return bytes, so a cluster needs no shared disk."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillreducer.builtin import BuiltInEngine
from skillreducer.description.rivals import RivalIndex
from skillreducer.dumps.entry import Entry
from skillreducer.dumps.reading import is_dump, read_entries
from skillreducer.dumps.unpacking import placed, unpack
from skillreducer.engine import BUILT_IN, Engine
from skillreducer.errors import SkillError, UsageError, Waiting
from skillreducer.execution import DIED, Executor, Processes
from skillreducer.journal import Journal
from skillreducer.options import Options
from skillreducer.pipeline import reduce_skill
from skillreducer.results import Report, Result
from skillreducer.skill.files import Changes, Overlay
from skillreducer.skill.listing import MAX_DESCRIPTION_CHARACTERS, Listing
from skillreducer.skill.record import fingerprint, original_description
from skillreducer.skill.text import readable
from skillreducer.skill.write import claimed

JOURNAL = ".skillreducer-progress.jsonl"

Rivals = tuple[Listing, ...]


@dataclass(frozen=True)
class _Task:
    entry: Entry
    rivals: Rivals
    stamp: str


def compress_dumps(
    paths: Iterable[str | Path],
    options: Options | None = None,
    *,
    out: str | Path | None = None,
    write: bool = True,
    engine: Engine | None = None,
    explain: bool = False,
    executor: Executor | None = None,
    progress: Callable[[Iterator[Result], int], Iterable[Result]] | None = None,
) -> Report:
    """Write each skill of the dumps, compressed, as a folder under `out`; with `write=False`, only report.

    A skill that fails is copied as it was. A run that was killed goes on after the skills it finished.
    """
    dumps = [Path(path) for path in paths]
    for dump in dumps:
        if not is_dump(dump):
            raise UsageError(f"{dump} is not a zip, tar, JSONL or Parquet file")
    if write and out is None:
        raise UsageError(f"{dumps[0]} cannot be changed in place; name a folder with --out")
    options, engine, executor = options or Options(), engine or BuiltInEngine(), executor or Processes()
    listings = list(executor.map(_listing, placed(read_entries(dumps, [])), _unlisted))
    rivals = _rivals(listings) if "description" in options.stages else {}
    notes: list[str] = []
    tasks = (_task(entry, rivals.get(entry.place, ())) for entry in placed(read_entries(dumps, notes)))
    work = partial(_compress_one, engine, options, explain)
    if write and out is not None:
        journal = Journal(Path(out) / JOURNAL, Result, [options, engine.name, explain])
        if engine.name != BUILT_IN:
            journal.earlier.clear()  # the model may be another; its own cache spares the repeats
        results = _written(Path(out).resolve(), journal, tasks, partial(executor.map, work, lost=_lost))
    else:
        results = (result for _, result, _ in executor.map(work, tasks, _lost))
    return Report.of(progress(results, len(listings)) if progress else results, notes)


def _task(entry: Entry, rivals: Rivals) -> _Task:
    return _Task(entry, rivals, entry.stamp(entry.files()) + fingerprint(repr(rivals)))


def _listing(entry: Entry) -> tuple[str, str, Listing | None]:
    try:
        skill = entry.skill()
        description = (original_description(skill) or "")[:MAX_DESCRIPTION_CHARACTERS]
    except SkillError:
        return _unlisted(entry)
    return entry.shelf, entry.place, Listing(skill.name, description)


def _unlisted(entry: Entry) -> tuple[str, str, Listing | None]:
    return entry.shelf, entry.place, None


def _rivals(listings: Sequence[tuple[str, str, Listing | None]]) -> dict[str, Rivals]:
    """The rivals that each skill would have if the dump were unpacked."""
    shelves: defaultdict[str, dict[str, Listing]] = defaultdict(dict)
    for shelf, place, listing in sorted(listings, key=lambda each: each[1].rpartition("/")[0]):
        if listing:
            shelves[shelf][place] = listing
    rivals: dict[str, Rivals] = {}
    for siblings in shelves.values():
        rivals |= rivals_among(siblings, siblings)
    return rivals


def rivals_among(siblings: dict[str, Listing], wanted: Iterable[str]) -> dict[str, Rivals]:
    distinct = {listing: number for number, listing in enumerate(dict.fromkeys(siblings.values()))}
    if len(distinct) < 2:
        return {}
    index = RivalIndex(list(distinct))
    return {
        key: tuple(index.listings[other] for other in index.nearest(distinct[siblings[key]]))
        for key in wanted
    }


_Done = tuple[_Task, Result, Changes]


def _compress_one(engine: Engine, options: Options, explain: bool, task: _Task) -> _Done:
    changes: Changes = {}
    try:
        outcome = reduce_skill(task.entry.skill(), engine, options, task.rivals)
        result = outcome.result
        changes = {path: outcome.skill.files.get(path) for path in result.files}
    except Waiting:
        result = Result(status="waiting")
    except SkillError as error:
        result = Result(status="failed", error=readable(str(error)))
    result.path = task.entry.label
    result.name = result.name or task.entry.folder_name
    result.notes += [f"{readable(path)} cannot be read from the dump" for path in task.entry.unread]
    if not explain:
        result.decisions = []
    return task, result, changes


def _lost(task: _Task) -> _Done:
    return task, Result(path=task.entry.label, name=task.entry.folder_name, status="failed", error=DIED), {}


def _written(
    out: Path,
    journal: Journal[Result],
    tasks: Iterable[_Task],
    run: Callable[[Iterable[_Task]], Iterator[_Done]],
) -> Iterator[Result]:
    resumed: list[Result] = []

    def unfinished() -> Iterator[_Task]:
        for task in tasks:
            if task.stamp in journal.earlier and (out / task.entry.place).is_file():
                resumed.append(journal.earlier[task.stamp])
            else:
                yield task

    with claimed(out), journal.recording():
        for task, result, changes in run(unfinished()):
            entry = task.entry
            try:
                if entry.held and entry.place:
                    unpack(out, entry.place, Overlay(entry.held, changes), entry.executable)
            except (SkillError, OSError) as error:
                cause = readable(getattr(error, "strerror", None) or str(error))
                result = Result(
                    path=entry.label, name=result.name, status="failed", error=f"not written: {cause}"
                )
            if result.status in ("changed", "unchanged"):
                journal.add(task.stamp, result)
            yield result
            while resumed:
                yield resumed.pop()
    yield from resumed
