"""A compress or restore report, as the terminal shows it."""

import sys
from collections import Counter

import click
import msgspec

from skillreducer.commands.terminal import progress, say, table, warn
from skillreducer.results import Progress, Report, Result, Totals

MAX_ROWS = 30
MAX_NOTES = 20


def progress_bar(label: str) -> Progress:
    return lambda results, total: progress(results, label, total)


def show_compression(report: Report, *, as_json: bool, written: bool, diff: bool) -> None:
    show_problems(report)
    if as_json:
        _show_json(report)
    elif diff:
        _show_diff(report)
        warn(_tally(report, "would change"))
    else:
        for result in report.skills:
            _show_decisions(result)
        show_savings(report)
        say(_tally(report, "compressed" if written else "would change"))


def show_restoration(report: Report, *, as_json: bool) -> None:
    show_problems(report)
    if as_json:
        _show_json(report)
    else:
        say(_tally(report, "restored"))


def _show_json(report: Report) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(report)))


def _show_diff(report: Report) -> None:
    text = "".join(result.diff for result in report.skills)
    if sys.stdout.isatty():
        say(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        click.echo(text.encode(), nl=False)  # exact, so that it applies as a patch


def show_problems(report: Report) -> None:
    notes = [f"{result.path}: {note}" for result in report.skills for note in result.notes]
    for note in (*notes[:MAX_NOTES], *report.notes):
        warn(f"note: {note}")
    if len(notes) > MAX_NOTES:
        warn(f"note: {len(notes) - MAX_NOTES:,} more notes; --json lists them all")
    for result in report.skills:
        for excess in result.over_budget:
            warn(f"over budget: {result.path}: {excess}")
        if result.error:
            warn(f"error: {result.path}: {result.error}")


def _show_decisions(result: Result) -> None:
    if not result.decisions:
        return
    say(result.path)
    rows = [
        (
            "-".join(map(str, decision.lines)) if decision.lines else "description",
            decision.action,
            decision.subject[:44],
            decision.reason,
            f"{decision.tokens:,}",
        )
        for decision in result.decisions
    ]
    table(("lines", "action", "text", "why", "tokens"), rows, left=4)
    say()


def _change(before: int, after: int) -> str:
    return f"{before:,}" if before == after else f"{before:,} -> {after:,}"


def _share(saved: int, whole: int) -> str:
    return f"{abs(saved) / (whole or 1):.0%} {'fewer' if saved >= 0 else 'more'}"


def _row(name: str, figures: Result | Totals) -> tuple[str, ...]:
    description = _change(figures.before.description, figures.after.description)
    body = _change(figures.before.body, figures.after.body)
    return name[:48], description, body, f"{figures.moved:,}", f"{figures.removed:,}"


def show_savings(report: Report) -> None:
    changed = [
        result for result in report.skills if result.status == "changed" and result.before != result.after
    ]
    changed += [result for result in report.skills if result.removed and result.before == result.after]
    if not changed:
        return
    changed.sort(key=lambda result: result.after.body - result.before.body)
    totals = report.totals
    rows = [_row(result.name, result) for result in changed[:MAX_ROWS]]
    if len(changed) > MAX_ROWS:
        rows.append((f"... {len(changed) - MAX_ROWS:,} more", "", "", "", ""))
    rows.append(_row(f"all {len(report.skills):,}", totals))
    table(("tokens", "description", "body", "moved", "removed"), rows)
    before, after = totals.before, totals.after
    say()
    say(f"Listing, every conversation: {_share(before.description - after.description, before.description)}")
    say(f"Body, every trigger:         {_share(before.body - after.body, before.body)}")
    say(f"Per run, reads included:     {_share(totals.per_run_saving, before.body)} (estimated)")
    verdicts = [verdict for result in changed for verdict in result.verdicts]
    for label, passed in (("Passed", True), ("Failed", False), ("Not run", None)):
        if checks := dict.fromkeys(verdict.check for verdict in verdicts if verdict.passed is passed):
            say(f"{label}: {', '.join(checks)}")


def _tally(report: Report, changed: str) -> str:
    counts = Counter(changed if result.status == "changed" else result.status for result in report.skills)
    parts = [
        f"{counts[word]:,} {word}" for word in (changed, "unchanged", "waiting", "failed") if counts[word]
    ]
    return ", ".join(parts) if parts else "no skills found"
