"""The summary as rows of text, for the terminal and the HTML page alike."""

from skillreducer.evaluation.results import NONE, ORIGINAL, Results
from skillreducer.evaluation.statistics import Estimate
from skillreducer.evaluation.summary import ExecutionRow, RoutingRow, Summary
from skillreducer.tables import Table


def tables(results: Results, summary: Summary) -> list[Table]:
    """The tables that have rows: three overall for each model, then the skills, losses and skips."""
    found = []
    for model in [*results.models, None]:
        name = model or "all models"
        runs = [row for row in summary.executions if row.model == model and row.skill is None]
        picks = [row for row in summary.routings if row.model == model and row.skill is None]
        found += [_scores(name, runs), _costs(name, runs), _triggers(name, picks)]
    lost = [
        [loss.skill, loss.model, loss.condition, f"{loss.before:.0%} to {loss.after:.0%}", loss.text]
        for loss in summary.losses
    ]
    skipped = [[skip.skill, skip.what, skip.reason] for skip in results.skipped]
    found += [
        _skills(results, summary),
        Table("Lost", ["skill", "model", "condition", "met", "assertion"], lost, 5),
        Table("Skipped", ["skill", "what", "why"], skipped, 3),
    ]
    return [table for table in found if table.rows]


def _scores(model: str, rows: list[ExecutionRow]) -> Table:
    header = [
        "condition",
        "verdict",
        "score",
        "difference",
        "retention",
        "gain",
        "passing",
        "better",
        "worse",
    ]
    cells = [
        [
            row.condition,
            row.verdict or "",
            _value(row.score),
            _interval(row.difference, "+.3f") if row.condition != ORIGINAL else "",
            _interval(row.retention, ".3f") if row.condition != ORIGINAL else "",
            _value(row.gain, ".2f") if row.condition != NONE else "",
            *(
                _share(share) if row.condition != ORIGINAL else ""
                for share in (row.passing, row.improved, row.regressed)
            ),
        ]
        for row in rows
    ]
    size = f"{rows[0].tasks} tasks, {rows[0].runs} runs a condition" if rows else ""
    return Table(f"Tasks: {model} ({size})", header, cells, 2)


def _costs(model: str, rows: list[ExecutionRow]) -> Table:
    header = ["condition", "listing", "body", "references", "saving", "runs with a read", "failed runs"]
    cells = [
        [
            row.condition,
            *(
                "-" if n is None else f"{n:,.0f}"
                for n in (row.listing_tokens, row.body_tokens, row.reference_tokens)
            ),
            _interval(row.saving, ".0%") if row.condition not in (NONE, ORIGINAL) else "",
            _share(row.read_rate),
            str(row.failed_runs),
        ]
        for row in rows
    ]
    return Table(f"Tokens a run: {model}", header, cells, 1)


def _triggers(model: str, rows: list[RoutingRow]) -> Table:
    cells = [
        [
            row.condition,
            row.verdict or "",
            _share(row.missed),
            _share(row.false),
            _interval(row.kept, ".3f") if row.condition != ORIGINAL else "",
            str(row.failed_runs),
        ]
        for row in rows
    ]
    header = ["condition", "verdict", "missed", "false", "routing kept", "failed"]
    return Table(f"Triggering: {model} ({rows[0].requests if rows else 0} requests)", header, cells, 2)


def _skills(results: Results, summary: Summary) -> Table:
    runs = {(row.skill, row.model, row.condition): row for row in summary.executions if row.skill}
    picks = {(row.skill, row.model, row.condition): row for row in summary.routings if row.skill}
    cells = []
    for key in runs | picks:
        skill, model, condition = key
        if condition != ORIGINAL and condition not in results.variants:
            continue
        run, pick = runs.get(key), picks.get(key)
        floor = runs.get((skill, model, NONE))
        changed = condition != ORIGINAL
        cells.append(
            [
                skill or "",
                model or "",
                condition,
                *(row.verdict if row and row.verdict else "-" for row in (run, pick)),
                _value(floor.score if floor else None) if not changed else "",
                _value(run.score if run else None),
                _value(run.retention if run else None) if changed else "",
                _value(run.saving if run else None, ".0%") if changed else "",
                _value(pick.kept if pick else None) if changed else "",
            ]
        )
    header = [
        "skill",
        "model",
        "condition",
        "tasks",
        "triggering",
        NONE,
        "score",
        "retention",
        "saving",
        "routing",
    ]
    return Table("Skills", header, cells, 5)


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"


def _value(estimate: Estimate | None, style: str = ".3f") -> str:
    return "-" if estimate is None else format(estimate.value, style)


def _interval(estimate: Estimate | None, style: str) -> str:
    if estimate is None or estimate.low is None:
        return _value(estimate, style)
    return f"{estimate.value:{style}} [{estimate.low:{style}}, {estimate.high:{style}}]"
