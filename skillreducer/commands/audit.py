"""`skillreducer audit`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, get_args

import click

from skillreducer.audit.findings import LEVELS, RULES, Level, gravest_first
from skillreducer.commands.outputs import check_outputs, save_outputs
from skillreducer.commands.terminal import progress, say, table, warn
from skillreducer.errors import Exit
from skillreducer.execution import no_blas_threads
from skillreducer.harnesses import HARNESSES
from skillreducer.skill.find import require_readable
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, Tokenizer

if TYPE_CHECKING:
    from skillreducer.audit.results import Audit

MAX_FINDINGS = 40
MAX_NOTES = 20

_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(short_help="Report cost, faults, copies and possible savings.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--html", type=_FILE, help="Write a page with plots and a searchable table.")
@click.option("--table", "table_file", type=_FILE, help="Write a row for each skill, as .csv or .parquet.")
@click.option("--sarif", type=_FILE, help="Write the findings for code scanning.")
@click.option("--fail-on", type=click.Choice(LEVELS), help="Exit 1 on a finding of this level or worse.")
@click.option(
    "--harness",
    "harnesses",
    type=click.Choice(list(HARNESSES)),
    multiple=True,
    help="Check only this harness's budget. Can be repeated.",
)
@click.option(
    "--sample",
    type=click.IntRange(0),
    metavar="N",
    help="Skills to estimate savings on; 0 for none.  [default: 2%, from 50 to 1,000]",
)
@click.option(
    "--tokenizer",
    type=click.Choice(get_args(Tokenizer)),
    default=DEFAULT_TOKENIZER,
    help="How tokens are counted.",
)
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes to use.  [default: all cores]"
)
@click.option("--cluster", metavar="ADDRESS", help="Work on the Dask cluster with this scheduler.")
def audit(
    paths: tuple[Path, ...],
    as_json: bool,
    html: Path | None,
    table_file: Path | None,
    sarif: Path | None,
    fail_on: Level | None,
    harnesses: tuple[str, ...],
    sample: int | None,
    tokenizer: Tokenizer,
    workers: int | None,
    cluster: str | None,
) -> None:
    """Report what skills cost, what is broken or copied, and what compression would save.

    PATH is a SKILL.md, any tree of them, or a dump: zip, tar, JSONL or Parquet. No skill is changed.

    \b
    Examples:
      skillreducer audit ./skills
      skillreducer audit ./skills --sarif audit.sarif --fail-on error
      skillreducer audit dump/*.parquet --html audit.html --table skills.csv
    """
    for path in paths:
        require_readable(path)
    check_outputs((html, table_file, sarif), paths)
    _start_loading_scanner()
    no_blas_threads()
    import msgspec

    from skillreducer.audit import exports, page, run
    from skillreducer.cluster import open_executor

    wanted: list[tuple[Path | None, exports.Writer]] = [(html, page.write_html), (sarif, exports.write_sarif)]
    wanted += [(table_file, exports.table_writer(table_file))] if table_file else []
    report = run.audit(
        paths,
        sample=sample,
        harnesses=harnesses or HARNESSES,
        tokenizer=tokenizer,
        executor=open_executor(cluster, workers),
        progress=lambda surveys: progress(surveys, "Auditing"),
    )
    saved = save_outputs({file: partial(write, report) for file, write in wanted if file})
    _show_problems(report)
    if as_json:
        click.echo(msgspec.json.encode(report))
    else:
        _show(report)
    raise SystemExit(report.exit_code(fail_on) if saved else Exit.SOME_FAILED)


def _start_loading_scanner() -> None:
    """Its rules take as long to load as everything else, and need no Python while they do."""
    from skillreducer.audit.credentials import scanner

    def load() -> None:
        with suppress(Exception):  # the audit tries again, and reports it
            scanner()

    # A daemon, so that an error or Ctrl-C does not wait for a first run to compile them.
    Thread(target=load, daemon=True).start()


def _show_problems(report: "Audit") -> None:
    lines = [f"error: {row.path}: {row.error}" for row in report.skills if row.error]
    lines += [f"note: {note}" for note in report.notes]
    for line in lines[:MAX_NOTES]:
        warn(line)
    if len(lines) > MAX_NOTES:
        warn(f"note: {len(lines) - MAX_NOTES:,} more; --json lists them all")


def _show(report: "Audit") -> None:
    from skillreducer.audit.tables import headline, sections

    if not report.total:
        say("no skills found")
        return
    for section in sections(report):
        say(section.title)
        table(section.header, section.rows, section.left)
        for remark in section.remarks:
            say(f"  {_one_line(remark)}")
        say()
    for each in gravest_first(report.findings)[:MAX_FINDINGS]:
        say(_one_line(f"{each.file}:{each.line}: {RULES[each.id].level} {each.id}: {each.message}"))
    if len(report.findings) > MAX_FINDINGS:
        say(f"... {len(report.findings) - MAX_FINDINGS:,} more; --json, --html and --sarif list them all")
    say(headline(report))


def _one_line(text: str) -> str:
    return " ".join(text.split())
