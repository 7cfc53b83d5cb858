"""`compress` over dumps. Workers get bytes and return bytes, so a cluster needs no shared disk."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath

from msgspec import Struct

from skillreducer.builtin import BuiltInEngine
from skillreducer.description.rivals import Rivals, Siblings
from skillreducer.dumps.entry import Entry
from skillreducer.dumps.reading import is_dump, read_entries
from skillreducer.dumps.unpacking import placed, unpack
from skillreducer.engine import BUILT_IN, Engine
from skillreducer.errors import SkillError, UsageError
from skillreducer.execution import DIED, Executor, Processes
from skillreducer.journal import JOURNAL, Journal
from skillreducer.options import Options
from skillreducer.pipeline import reduce_skill
from skillreducer.results import Progress, Report, Result, isolated
from skillreducer.skill.files import Changes, Overlay, markdown_files
from skillreducer.skill.inbound import Inbound, Link, anchor_links, gather
from skillreducer.skill.listing import Listing
from skillreducer.skill.locks import claimed
from skillreducer.skill.record import fingerprint, original_description
from skillreducer.skill.text import readable

_MAX_LINKS = 20_000  # for one skill, as those of a whole dump are held at once


class _Neighbour(Struct):
    """What other skills need to know of one."""

    place: str
    listing: Listing | None = None
    links: list[Link] = []


class _Task(Struct):
    entry: Entry
    rivals: Rivals
    inbound: Inbound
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
    progress: Progress | None = None,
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
    neighbours = list(executor.map(_neighbour, placed(read_entries(dumps, [])), _unread))
    rivals = _rivals(neighbours) if "description" in options.stages else {}
    inbound = _inbound(neighbours)
    notes: list[str] = []
    tasks = (_task(entry, rivals, inbound) for entry in placed(read_entries(dumps, notes)))
    work = partial(_compress_one, engine, options, explain)
    if write and out is not None:
        journal = Journal(Path(out) / JOURNAL, Result, [options, engine.name, explain])
        if engine.name != BUILT_IN:
            journal.earlier.clear()  # the model may be another; its own cache spares the repeats
        results = _written(Path(out).resolve(), journal, tasks, partial(executor.map, work, lost=_lost))
    else:
        results = (result for _, result, _ in executor.map(work, tasks, _lost))
    return Report.of(progress(results, len(neighbours)) if progress else results, notes)


def _task(entry: Entry, rivals: dict[str, Rivals], inbound: dict[PurePath, Inbound]) -> _Task:
    around = rivals.get(entry.place, ()), inbound.get(PurePath(entry.place).parent, Inbound())
    return _Task(entry, *around, entry.stamp(entry.files()) + fingerprint(repr(around)))


def _neighbour(entry: Entry) -> _Neighbour:
    neighbour, folder = _Neighbour(entry.place), posixpath.dirname(entry.place)
    for path, content in markdown_files(entry.files()):
        neighbour.links += anchor_links(posixpath.join(folder, path), content)
        if len(neighbour.links) > _MAX_LINKS:
            break
    with suppress(Exception):  # compressing meets it again, and reports it
        skill = entry.skill()
        neighbour.listing = Listing.of(skill.name, original_description(skill))
    return neighbour


def _unread(entry: Entry) -> _Neighbour:
    return _Neighbour(entry.place)


def _rivals(neighbours: Sequence[_Neighbour]) -> dict[str, Rivals]:
    """The rivals that each skill would have if the dump were unpacked."""
    shelves: defaultdict[str, dict[str, Listing]] = defaultdict(dict)
    for each in sorted(neighbours, key=lambda each: posixpath.dirname(each.place)):
        if each.listing:
            shelves[posixpath.dirname(posixpath.dirname(each.place))][each.place] = each.listing
    rivals: dict[str, Rivals] = {}
    for shelf in shelves.values():
        rivals |= zip(shelf, map(Siblings(shelf).rivals, shelf), strict=True)
    return rivals


def _inbound(neighbours: Sequence[_Neighbour]) -> dict[PurePath, Inbound]:
    folders = {posixpath.dirname(each.place) for each in neighbours}
    links = (link for each in neighbours for link in each.links)
    return gather(links, lambda folder: folder.as_posix() in folders)


_Done = tuple[_Task, Result, Changes]


def _compress_one(engine: Engine, options: Options, explain: bool, task: _Task) -> _Done:
    entry = task.entry
    changes: dict[str, bytes | None] = {}

    def work() -> Result:
        outcome = reduce_skill(entry.skill(), engine, options, task.rivals, task.inbound, explain)
        changes.update({path: outcome.skill.files.get(path) for path in outcome.result.files})
        return outcome.result

    result = isolated(entry.label, entry.folder_name, work)
    result.notes += [f"{readable(path)} cannot be read from the dump" for path in entry.unread]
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
