"""`skillreducer compress`."""

from pathlib import Path
from typing import Any, get_args

import click

from skillreducer.commands.model_run import engine_options, model_session
from skillreducer.errors import UsageError
from skillreducer.harnesses import HARNESSES
from skillreducer.options import STAGES, Budget, Stage
from skillreducer.settings import Overrides, SettingsFinder, parse_budget
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, Tokenizer


def _budget(ctx: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> Budget:
    pairs = (text.partition("=") for text in given)
    return parse_budget({name: int(limit) if limit.isdecimal() else limit for name, _, limit in pairs})


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write a compressed copy here and leave the source alone.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 on a change or an exceeded budget.")
@click.option("--diff", is_flag=True, help="Write nothing; show the changes.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--explain", is_flag=True, help="Say why each span moved or stayed.")
@click.option("--only", type=click.Choice(STAGES), help="Run one stage only.")
@click.option("--redo", is_flag=True, help="Compress afresh from the original, keeping your edits.")
@click.option(
    "--tokenizer",
    type=click.Choice(get_args(Tokenizer)),
    help=f"How tokens are counted.  [default: {DEFAULT_TOKENIZER}]",
)
@click.option(
    "--budget",
    multiple=True,
    callback=_budget,
    metavar="NAME=N",
    help="A limit for each skill, such as body-tokens=2000 or file-bytes=8000; repeatable.",
)
@click.option(
    "--fit", multiple=True, type=click.Choice(list(HARNESSES)), help="Take a harness's limits as a budget."
)
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes to use.  [default: all cores]"
)
@click.option("--cluster", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@engine_options
def compress(
    paths: tuple[Path, ...],
    out: Path | None,
    check: bool,
    diff: bool,
    as_json: bool,
    explain: bool,
    only: Stage | None,
    redo: bool,
    tokenizer: Tokenizer | None,
    budget: Budget,
    fit: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    **engine_choices: Any,
) -> None:
    """Shorten descriptions and move seldom-needed text out of bodies.

    PATH is a SKILL.md, a skill's folder or any tree of them. Skills change in place, and
    `skillreducer restore` gives every byte back. Settings come from the nearest
    skillreducer.toml, or [tool.skillreducer] in pyproject.toml.

    PATH can also be a dump (zip, tar, JSONL or Parquet), with --out or --check.

    \b
    Examples:
      skillreducer compress ./skills --diff
      skillreducer compress ./skills --out ./small
      skillreducer compress .claude/skills/review --explain
      skillreducer compress ./skills --check --fit codex
      skillreducer compress ./skills --model anthropic:MODEL --max-cost 2
    """
    from skillreducer.cluster import open_executor
    from skillreducer.commands import summary
    from skillreducer.execution import no_blas_threads
    from skillreducer.team.project import compress_project, dumps_among

    if engine_choices["model"] and (cluster or dumps_among(paths)):
        raise UsageError("--model works on folders, on this machine; unpack a dump with --out first")
    if not engine_choices["model"]:  # a model's command may want them
        no_blas_threads()
    write = not (check or diff)
    overrides, settings = Overrides(only, tokenizer, budget, fit, redo), SettingsFinder()
    options = settings.of(paths[0]).options(overrides)
    with model_session(paths, options, exclude=settings.prunes, **engine_choices) as session:
        report = compress_project(
            paths,
            overrides,
            engine=session.engine if session else None,
            out=out,
            write=write,
            diff=diff,
            explain=explain,
            sizes=as_json,
            executor=session.executor if session else open_executor(cluster, workers),
            progress=summary.progress_bar("Compressing"),
        )
        summary.show_compression(report, as_json=as_json, written=write, diff=diff)
        if session:
            session.show_payback(report)
    raise SystemExit(report.exit_code(check))
