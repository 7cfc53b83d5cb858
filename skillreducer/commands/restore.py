"""`skillreducer restore`."""

from pathlib import Path

import click


@click.command(short_help="Give back the originals, keeping later edits.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def restore(paths: tuple[Path, ...], as_json: bool) -> None:
    """Give back the original of each compressed skill, keeping your later edits.

    \b
    Example:
      skillreducer restore ./skills
    """
    from skillreducer import batch
    from skillreducer.commands import summary

    report = batch.restore(paths, sizes=as_json, progress=summary.progress_bar("Restoring"))
    summary.show_restoration(report, as_json=as_json)
    raise SystemExit(report.exit_code())
