"""`skillreducer evaluate`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillreducer.commands.model_options import (
    ModelOptions,
    model_options,
    open_models,
    print_estimate,
    print_pending,
    print_usage,
    refuse_cap_with_harness,
)
from skillreducer.commands.outputs import check_outputs, save_outputs
from skillreducer.commands.terminal import progress, say, table, warn
from skillreducer.errors import Exit, UsageError, Waiting

if TYPE_CHECKING:
    from skillreducer.evaluation import Results, Summary

_TREE = click.Path(exists=True, path_type=Path)
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


def _variants(ctx: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, Path]:
    variants: dict[str, Path] = {}
    for name, _, folder in (text.partition("=") for text in given):
        if not folder or name in variants:
            raise click.BadParameter("give NAME=DIR, with another NAME each time")
        variants[name] = click.Path(exists=True, path_type=Path)(Path(folder).expanduser(), parameter, ctx)
    return variants


@click.command(short_help="Show whether compressed skills still behave.")
@click.argument("paths", nargs=-1, required=True, type=_TREE, metavar="PATH...")
@click.option(
    "--model",
    "specs",
    multiple=True,
    required=True,
    metavar="SPEC",
    help="A model to act as the agent; repeatable.",
)
@click.option("--judge", metavar="SPEC", help="Writes tasks and grades.  [default: the first model]")
@click.option("--original", type=_TREE, metavar="DIR", help="The uncompressed tree, in place of the records.")
@click.option(
    "--variant",
    "variants",
    multiple=True,
    callback=_variants,
    metavar="NAME=DIR",
    help="Another version of the tree to compare; repeatable.",
)
@click.option(
    "--baseline",
    "baselines",
    multiple=True,
    type=click.Choice(["truncate", "random", "rewrite", "llmlingua"]),
    help="A simpler cut to the same body size; repeatable.",
)
@click.option(
    "--tasks",
    type=click.IntRange(0, 50),
    default=5,
    show_default=True,
    metavar="N",
    help="Tasks for each skill, at most; 0 tests triggering alone.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 50),
    default=3,
    show_default=True,
    metavar="N",
    help="Runs of each task under each condition.",
)
@click.option(
    "--answer-words",
    type=click.IntRange(10, 5000),
    default=500,
    show_default=True,
    metavar="N",
    help="The longest answer asked of the agent.",
)
@click.option("--no-triggers", is_flag=True, help="Leave out the trigger tests.")
@click.option("--harness", type=click.Choice(["opencode"]), help="Run the trigger tests in a real harness.")
@click.option(
    "--min-retention",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit 1 if retention or routing kept is lower.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the full results as JSON.")
@click.option("--scores", type=_OUTPUT, help="Write JSON without any skill, task or answer text.")
@click.option("--html", type=_OUTPUT, help="Write a page with plots and the answers side by side.")
@model_options
def evaluate(
    paths: tuple[Path, ...],
    specs: tuple[str, ...],
    judge: str | None,
    original: Path | None,
    variants: dict[str, Path],
    baselines: tuple[str, ...],
    tasks: int,
    repeats: int,
    answer_words: int,
    no_triggers: bool,
    harness: str | None,
    min_retention: float | None,
    as_json: bool,
    scores: Path | None,
    html: Path | None,
    model_options: ModelOptions,
) -> None:
    """Show whether compressed skills still behave, and whether they help at all.

    Runs the same tasks with no skill, the original (twice) and the compressed skill, and grades the
    answers blind.

    \b
    Examples:
      skillreducer evaluate ./skills --model anthropic:MODEL --model openai:MODEL
      skillreducer evaluate ./skills --model exchange:questions --html report.html
      skillreducer evaluate ./short --original ./long --model SPEC --min-retention 0.95
    """
    from skillreducer.agent.opencode import OpenCode
    from skillreducer.evaluation import Contestant, Plan, find_subjects, run_study, shortfalls, summarise
    from skillreducer.evaluation.estimate import estimate
    from skillreducer.evaluation.memory import Memory
    from skillreducer.evaluation.naming import report_names
    from skillreducer.models.cache import Cache

    if harness and no_triggers:
        raise UsageError("--harness runs the trigger tests, so it cannot go with --no-triggers")
    refuse_cap_with_harness(harness, model_options)
    check_outputs((scores, html), paths)  # now, not after a paid run
    plan = Plan(tasks, repeats, tuple(dict.fromkeys(baselines)), not no_triggers, answer_words)
    subjects = find_subjects(paths, original, variants)
    for note in subjects.notes:
        warn(f"note: {note}")
    if min_retention is not None and not any(subject.variants for subject in subjects.found):
        warn("note: no skill is compressed and no variant is given, so --min-retention checks nothing")
    acting, judge = list(dict.fromkeys(specs)), judge or specs[0]
    everyone = list(dict.fromkeys([*acting, judge]))
    harnesses = {spec: OpenCode(spec) for spec in acting if harness}
    models = open_models(everyone, model_options)
    agent_size, judge_size = estimate(subjects.found, plan, len(acting))
    contestants = {}
    for spec, name, model in zip(everyone, report_names(everyone), models, strict=True):
        sizes = [size for size, plays in ((agent_size, spec in acting), (judge_size, spec == judge)) if plays]
        print_estimate(model, *map(sum, zip(*sizes, strict=True)))
        # An answer file or a program can be put right between runs, so their failures are not kept.
        identity = "" if spec.startswith(("exchange:", "cmd:")) else model.spec
        contestants[spec] = Contestant(name, model, harnesses.get(spec), identity)
    # Otherwise nothing is kept there, and an agent's sandbox may forbid writing to it.
    remembers = "llmlingua" in baselines or any(each.identity for each in contestants.values())
    try:
        results = run_study(
            subjects.found,
            [contestants[spec] for spec in acting],
            plan,
            contestants[judge],
            memory=Memory(Cache(model_options.cache_dir) if remembers else None),
            concurrency=model_options.concurrency,
            progress=progress,
        )
    except Waiting:
        print_pending(models)
        raise SystemExit(Exit.WAITING) from None
    finally:
        print_usage(models)
    results.skipped[:0] = subjects.skipped
    summary = summarise(results)
    saved = _report(results, summary, as_json, scores, html)
    missed = [] if min_retention is None else shortfalls(results, summary, min_retention)
    for line in missed:
        warn(line)
    if not saved:
        warn("The answers are kept, so a rerun asks only what is new.")
        raise SystemExit(Exit.SOME_FAILED)
    if missed:
        raise SystemExit(Exit.WOULD_CHANGE)
    if any(skip.failure for skip in results.skipped) or not results.measured:
        warn("Some of the study did not run; the results say what was skipped and why.")
        raise SystemExit(Exit.SOME_FAILED)


def _report(
    results: "Results", summary: "Summary", as_json: bool, scores: Path | None, html: Path | None
) -> bool:
    """Save the files, then print. Returns whether every file was saved."""
    from skillreducer.evaluation import to_html, to_json
    from skillreducer.evaluation.summary import reworded
    from skillreducer.evaluation.tables import tables

    writers: dict[Path, Callable[[Path], object]] = {}
    if scores:
        bare = results.without_text()
        writers[scores] = lambda file: file.write_text(to_json(bare, reworded(summary, bare)) + "\n", "utf-8")
    if html:
        writers[html] = lambda file: file.write_text(to_html(results, summary), "utf-8", "replace")
    saved = save_outputs(writers)
    if as_json:
        say(to_json(results, summary))
    else:
        for part in tables(results, summary):
            say(part.title)
            table(part.header, part.rows, part.left)
            say()
    return saved
