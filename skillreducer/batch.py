"""`compress` and `restore` over the skills in some paths: find, work out, write, report."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec import Struct

from skillreducer.builtin import BuiltInEngine
from skillreducer.engine import BUILT_IN, Engine
from skillreducer.errors import SkillError
from skillreducer.execution import DIED, Executor, Processes
from skillreducer.journal import JOURNAL, Journal
from skillreducer.mirror import Mirror
from skillreducer.options import Options
from skillreducer.pipeline import Outcome, reduce_if_settled, reduce_skill
from skillreducer.results import Progress, Report, Result, Sizes, isolated
from skillreducer.skill.files import RECORD, STAGING
from skillreducer.skill.find import Found, Paths, as_paths, find_skills, shown
from skillreducer.skill.inbound import Inbound
from skillreducer.skill.listing import Listing
from skillreducer.skill.restoration import restoration
from skillreducer.skill.skill import Skill, read_skill
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, count
from skillreducer.skill.write import opened, pending_repairs, write_all


def compress(
    paths: Paths,
    options: Options | None = None,
    *,
    engine: Engine | None = None,
    out: str | Path | None = None,
    write: bool = True,
    diff: bool = False,
    explain: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """Compress every skill under the paths: in place, into `out`, or with `write=False` not at all.

    A skill that fails is left as it was and reported, and the others are still done.
    """
    found = find_skills(as_paths(paths), apart=out)
    run = Run(engine or BuiltInEngine(), write, diff, explain)
    return compress_found(found, lambda _: options or Options(), run, out, executor, progress)


@dataclass(frozen=True)
class Run:
    """What is the same for every skill."""

    engine: Engine
    write: bool = True
    diff: bool = False
    explain: bool = False
    sizes: bool = True  # if False, a run that changes nothing may leave its token counts at zero


class _Task(Struct, frozen=True):
    file: Path
    options: Options = Options()
    rivals: tuple[Listing, ...] = ()
    inbound: Inbound = Inbound()


def compress_found(
    found: Found,
    options_of: Callable[[Path], Options],
    run: Run,
    out: str | Path | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    linking: Iterable[str] = (),
) -> Report:
    """`linking` are files that may link to the skills, besides those in the paths and nearby."""
    tasks = [_Task(file, options_of(file)) for file in found.skills]
    executor = executor or Processes()
    neighbours = partial(_with_neighbours, executor, found.paths, linking)
    if out is not None and run.write:
        results = _into_copy(Mirror(found.paths, Path(out)), neighbours(tasks), found.notes, run, executor)
    else:
        results = _in_place(tasks, neighbours, run, executor)
    return Report.of(progress(results, len(tasks)) if progress else results, found.notes)


def _in_place(
    tasks: list[_Task], neighbours: Callable[[list[_Task]], list[_Task]], run: Run, executor: Executor
) -> Iterator[Result]:
    """Where most skills have been done before, their neighbours are read only if one has work left."""
    uncounted: list[tuple[_Task, Result]] = []
    if 2 * sum(os.path.lexists(f"{task.file.parent}/{RECORD}") for task in tasks) >= len(tasks):
        glances, tasks = executor.map(partial(_glance, run), tasks, _unsettled), []
        for task, result in glances:
            if not result:
                tasks.append(task)
                continue
            if result.before == Sizes() and not result.error:
                uncounted.append((task, result))
            yield result
    yield from executor.map(partial(_compress_one, run, None), neighbours(tasks), _lost)
    for task, result in uncounted if tasks else ():  # savings are shares of all skills
        with suppress(SkillError):
            result.before = result.after = Sizes.of(read_skill(task.file), task.options.tokenizer)


def _into_copy(
    mirror: Mirror, tasks: list[_Task], notes: list[str], run: Run, executor: Executor
) -> Iterator[Result]:
    """A run that was killed goes on after the skills that it finished."""
    with mirror.claimed():
        journal = Journal(mirror.out / JOURNAL, Result, [run.engine.name, run.diff, run.explain])
        finished = {}
        # A model may be another; its own cache spares the repeats.
        for task in tasks if journal.earlier and run.engine.name == BUILT_IN else ():
            if result := journal.earlier.get(mirror.stamp(task.file, task) + mirror.stamp_of_copy(task.file)):
                finished[task.file] = result
        notes += mirror.copy(sparing=finished)
        yield from finished.values()
        left = [task for task in tasks if task.file not in finished]
        with journal.recording():
            for stamp, result in executor.map(partial(_copy_one, run, mirror), left, _lost_copy):
                journal.add(stamp, result)
                yield result


def _with_neighbours(
    executor: Executor, paths: list[Path], linking: Iterable[str], tasks: list[_Task]
) -> list[_Task]:
    """Read before anything is compressed, so that no result depends on the order of work."""
    if not tasks:
        return []
    from skillreducer.skill.nearby import inbound_on_disk

    count("", tasks[0].options.tokenizer)  # loaded here, once, for forked workers to inherit
    rivals = _rivals(executor, (task.file for task in tasks if "description" in task.options.stages))
    inbound = inbound_on_disk((task.file for task in tasks), paths, linking)
    return [
        _Task(task.file, task.options, rivals.get(task.file, ()), inbound.get(task.file.parent, Inbound()))
        for task in tasks
    ]


def _rivals(executor: Executor, files: Iterable[Path]) -> dict[Path, tuple[Listing, ...]]:
    """Each folder of skills is a piece of work, as one process would keep all the others waiting."""
    from skillreducer.description.rivals import rivals_on_disk

    shelves: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in files:
        shelves[file.parent.parent].append(file)
    found = executor.map(rivals_on_disk, shelves.values(), rivals_on_disk)
    return {file: rivals for shelf in found for file, rivals in shelf.items()}


def _isolated(task: _Task, work: Callable[[], Result]) -> Result:
    return isolated(shown(task.file), task.file.parent.name, work)


def _lost(task: _Task) -> Result:
    return _isolated(task, lambda: Result(status="failed", error=DIED))


def _lost_copy(task: _Task) -> tuple[str, Result]:
    return "", _lost(task)


def _unsettled(task: _Task) -> tuple[_Task, Result | None]:
    return task, None


def _glance(run: Run, task: _Task) -> tuple[_Task, Result | None]:
    unsettled = Result()

    def work() -> Result:
        with opened(task.file, run.write) as skill:
            outcome = reduce_if_settled(skill, run.engine, task.options, run.sizes, run.explain)
            return _finish(run, None, task.file, skill, outcome) if outcome else unsettled

    result = _isolated(task, work)
    return task, None if result is unsettled else result


def _compress_one(run: Run, mirror: Mirror | None, task: _Task) -> Result:
    def work() -> Result:
        with opened(task.file, run.write and not mirror) as skill:
            outcome = reduce_skill(skill, run.engine, task.options, task.rivals, task.inbound, run.explain)
            return _finish(run, mirror, task.file, skill, outcome)

    return _isolated(task, work)


def _copy_one(run: Run, mirror: Mirror, task: _Task) -> tuple[str, Result]:
    stamp = mirror.stamp(task.file, task)
    result = _compress_one(run, mirror, task)
    done = stamp and result.status in ("changed", "unchanged")
    return stamp + mirror.stamp_of_copy(task.file) if done else "", result


def _finish(run: Run, mirror: Mirror | None, file: Path, skill: Skill, outcome: Outcome) -> Result:
    result = outcome.result
    if run.diff:
        from skillreducer.skill.diff import patch

        result.diff = patch(Path(shown(file)).parent, skill.files, outcome.skill.files, result.files)
    if mirror:
        mirror.put(file, outcome.skill, [*pending_repairs(file.parent), *result.files])
    elif run.write:
        write_all(file, skill, outcome.writes)
    return result


def restore(
    paths: Paths, *, sizes: bool = True, executor: Executor | None = None, progress: Progress | None = None
) -> Report:
    """Give back the original of every compressed skill under the paths, keeping later edits.

    Without `sizes` the report's token counts are zero, which spares loading the tokenizer.
    """
    found = find_skills(as_paths(paths))
    tasks = [_Task(file) for file in found.skills]
    results = (executor or Processes()).map(partial(_restore_one, sizes), tasks, _lost)
    return Report.of(progress(results, len(tasks)) if progress else results, found.notes)


def _restore_one(sizes: bool, task: _Task) -> Result:
    def work() -> Result:
        if {RECORD, STAGING}.isdisjoint(os.listdir(task.file.parent)):  # noqa: PTH208
            return Result()
        with opened(task.file, writing=True) as skill:
            restored = restoration(skill)
            original = skill.changed(restored.changes)
            result = Result(name=skill.name, files=sorted(restored.changes), notes=restored.notes)
            result.status = "changed" if restored.changes else "unchanged"
            if sizes:
                result.before, result.after = (
                    Sizes.of(each, DEFAULT_TOKENIZER) for each in (skill, original)
                )
            write_all(task.file, skill, [restored.changes])
        return result

    return _isolated(task, work)
