"""`skillreducer hook`, which pre-commit runs."""

import click

from skillreducer.commands.terminal import warn


@click.command(hidden=True)
@click.argument("files", nargs=-1)
@click.option("--check", is_flag=True, help="Write nothing; only report.")
def hook(files: tuple[str, ...], check: bool) -> None:
    """Compress the skills that FILES belong to, and check that each is staged whole.

    \b
    Example:
      skillreducer hook skills/review/SKILL.md
    """
    from skillreducer.commands import summary
    from skillreducer.execution import no_blas_threads
    from skillreducer.team.hook import run_hook

    no_blas_threads()
    run = run_hook(files, write=not check)
    summary.show_problems(run.report)
    summary.show_savings(run.report)
    for problem in run.problems:
        warn(f"{problem.path}: {problem.message}:\n  {problem.command}")
    raise SystemExit(run.exit_code())
