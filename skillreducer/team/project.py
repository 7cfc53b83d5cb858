"""`compress`, with each skill under the settings nearest to it."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillreducer.batch import Run, compress_found
from skillreducer.builtin import BuiltInEngine
from skillreducer.engine import Engine
from skillreducer.errors import UsageError
from skillreducer.execution import Executor
from skillreducer.results import Progress, Report
from skillreducer.settings import NO_OVERRIDES, Overrides, SettingsFinder
from skillreducer.skill.files import SKILL_FILE
from skillreducer.skill.find import Paths, as_paths, find_skills


def compress_project(
    paths: Paths,
    overrides: Overrides = NO_OVERRIDES,
    *,
    engine: Engine | None = None,
    out: str | Path | None = None,
    write: bool = True,
    diff: bool = False,
    explain: bool = False,
    sizes: bool = True,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Report:
    """What the command does: `skillreducer.compress` for folders or dumps, with options from settings.

    Without `sizes`, a run that has nothing to do may leave the token counts in its report at zero.
    """
    named = as_paths(paths)
    finder = SettingsFinder()
    if dumps := dumps_among(named):
        from skillreducer.dumps import compress_dumps

        if len(dumps) < len(named):
            raise UsageError(f"{dumps[0]} is a dump; compress dumps and folders in separate runs")
        if diff:
            raise UsageError(f"{dumps[0]} is a dump, which takes --out or --check, but not --diff")
        options, *others = {finder.of(dump).options(overrides) for dump in dumps}
        if others:
            raise UsageError("these dumps have different settings; compress them in separate runs")
        return compress_dumps(
            dumps,
            options,
            out=out,
            write=write,
            engine=engine,
            explain=explain,
            executor=executor,
            progress=progress,
        )
    found = find_skills(named, finder.prunes, apart=out)
    run = Run(engine or BuiltInEngine(), write, diff, explain, sizes)
    return compress_found(
        found, lambda file: finder.nearest(file.parent).options(overrides), run, out, executor, progress
    )


def dumps_among(paths: Sequence[Path]) -> list[Path]:
    files = [path for path in paths if path.name.lower() != SKILL_FILE and os.path.isfile(path)]  # noqa: PTH113
    if not files:
        return []
    from skillreducer.dumps import is_dump  # slow to import, and seldom needed

    return list(filter(is_dump, files))
