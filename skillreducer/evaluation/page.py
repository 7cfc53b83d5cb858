"""One self-contained HTML page. It has no script, and everything from a skill or a model is escaped."""

from collections import defaultdict
from html import escape

from skillreducer.evaluation.results import Execution, Results, TaskInfo
from skillreducer.evaluation.summary import ExecutionRow, Summary
from skillreducer.evaluation.tables import tables
from skillreducer.evaluation.verdicts import Verdict
from skillreducer.tables import html_table

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --soft: #8881; --main: #3b7dd8; --second: #d98c1f;
  --good: #1e9150; --bad: #d6453d }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1180px; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem } h3 { font-size: 1rem } h4 { margin: 0 0 .4rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top }
.number { text-align: right; white-space: nowrap }
.good { color: var(--good); font-weight: 600 } .bad { color: var(--bad); font-weight: 600 }
svg { width: 100%; min-width: 760px; font-size: 13px } svg text { fill: currentColor }
details { border-bottom: 1px solid var(--line); padding: .4rem 0 } summary { cursor: pointer }
pre { white-space: pre-wrap; overflow-wrap: anywhere; margin: .4rem 0; font-size: 13px }
.answers { display: flex; gap: .6rem; overflow-x: auto }
.answers section { flex: 1 0 250px; background: var(--soft); padding: .6rem; border-radius: 6px }
"""
_TONES: dict[str, str] = {
    Verdict.HOLDS: "good",
    Verdict.HELPS: "good",
    Verdict.REGRESSED: "bad",
    Verdict.HURTS: "bad",
}


def to_html(results: Results, summary: Summary) -> str:
    overall = [row for row in summary.executions if row.skill is None]
    plots = [
        f"<h2>Score and cost: {escape(model)}</h2>{_plot(rows)}"
        for model in results.models
        if (rows := [row for row in overall if row.model == model])
    ]
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Skill evaluation</title><style>{_STYLE}</style>
<h1>Skill evaluation</h1>
<p>Skills: {len(results.skills)}. Repeats: {results.repeats}. Judge: {escape(results.judge)}.
Brackets and whiskers are 95% intervals. Read each retention beside two controls: <b>no-skill</b> shows what
the model can do anyway, and <b>original-again</b> what chance alone loses.</p>
{"".join(plots)}
{"".join(html_table(table, _TONES) for table in tables(results, summary))}
{_answers(results, summary)}
</html>
"""


def _plot(rows: list[ExecutionRow]) -> str:
    """Each condition's score with its interval, and beside it the tokens that a run took."""
    left, width, bars, step = 150, 400, 640, 26
    height = 50 + step * len(rows)
    costs = [(row.body_tokens or 0, row.reference_tokens or 0) for row in rows]
    scale = 380 / max(1, *map(sum, costs))
    shapes = [
        f'<text x="{left}" y="14">Score</text><text x="{bars}" y="14">Tokens a run: '
        '<tspan fill="var(--main)">body</tspan> + <tspan fill="var(--second)">references</tspan></text>'
    ]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x = left + width * tick
        shapes.append(f'<path d="M{x} 24V{height - 20}" stroke="var(--line)"/>')
        shapes.append(f'<text x="{x}" y="{height - 4}" text-anchor="middle">{tick}</text>')
    for number, (row, (body, references)) in enumerate(zip(rows, costs, strict=True)):
        y = 40 + step * number
        shapes.append(f'<text x="{left - 14}" y="{y + 4}" text-anchor="end">{escape(row.condition)}</text>')
        if score := row.score:
            if score.low is not None and score.high is not None:
                span = f"M{left + width * score.low:.1f} {y}H{left + width * score.high:.1f}"
                shapes.append(f'<path d="{span}" stroke="var(--main)" stroke-width="2"/>')
            shapes.append(
                f'<circle cx="{left + width * score.value:.1f}" cy="{y}" r="5" fill="var(--main)"/>'
            )
            shapes.append(f'<text x="{left + width + 14}" y="{y + 4}">{score.value:.3f}</text>')
        for start, size, colour in ((0.0, body, "main"), (body, references, "second")):
            box = f'x="{bars + start * scale:.1f}" y="{y - 8}" width="{size * scale:.1f}" height="16"'
            shapes.append(f'<rect {box} fill="var(--{colour})"/>')
        total = body + references
        shapes.append(f'<text x="{bars + total * scale + 6:.1f}" y="{y + 4}">{total:,.0f}</text>')
    label = 'role="img" aria-label="Score and tokens for each condition"'
    return f'<div class="scroll"><svg viewBox="0 0 1100 {height}" {label}>{"".join(shapes)}</svg></div>'


def _answers(results: Results, summary: Summary) -> str:
    groups: dict[tuple[str, str], dict[tuple[str, int], list[Execution]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in results.executions:
        groups[run.skill, run.task][run.model, run.repeat].append(run)
    lost = {(loss.skill, loss.task) for loss in summary.losses}
    parts = [
        _task(skill.id, task, groups[skill.id, task.id], (skill.id, task.id) in lost)
        for skill in results.skills
        for task in skill.tasks
        if task.prompt and groups[skill.id, task.id]
    ]
    return "<h2>Answers side by side</h2>" + "".join(parts) if parts else ""


def _task(skill: str, task: TaskInfo, groups: dict[tuple[str, int], list[Execution]], lost: bool) -> str:
    flag = '<span class="bad">lost</span> ' if lost else ""
    assertions = "".join(f"<li>{escape(text)}</li>" for text in task.assertions)
    rounds = "".join(
        f'<h3>{escape(model)}, run {repeat}</h3><div class="answers">{"".join(map(_answer, runs))}</div>'
        for (model, repeat), runs in groups.items()
    )
    return (
        f"<details{' open' if lost else ''}><summary>{flag}<b>{escape(skill)}</b>: {escape(task.prompt[:99])}"
        f"</summary><pre>{escape(task.prompt)}</pre><ol>{assertions}</ol>{rounds}</details>"
    )


def _answer(run: Execution) -> str:
    marks = " ".join(
        f'<span class="{"good" if met else "bad"}">{number}{"✓" if met else "✗"}</span>'
        for number, met in enumerate(run.met, 1)
    )
    read = f"<br><small>Read: {escape(', '.join(run.files_read))}</small>" if run.files_read else ""
    text = f"The run failed: {run.error}" if run.error else run.answer
    return f"<section><h4>{escape(run.condition)}</h4>{marks}{read}<pre>{escape(text)}</pre></section>"
