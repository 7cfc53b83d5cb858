"""A study's figures and verdicts: per skill, per model and overall."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from skillreducer.evaluation import verdicts
from skillreducer.evaluation.results import (
    CONTROLS,
    NAME_ONLY,
    NONE,
    ORIGINAL,
    Execution,
    Results,
    Routing,
    SkillInfo,
    Trial,
)
from skillreducer.evaluation.statistics import Estimate, mean, ratio
from skillreducer.evaluation.verdicts import Pair, Verdict, by_task, paired, skills_of

T = TypeVar("T", bound=Trial)
Key = tuple[str | None, str | None, str]


class Row(msgspec.Struct):
    model: str | None  # None: all models together
    skill: str | None  # None: all skills together
    condition: str
    verdict: Verdict | None


class ExecutionRow(Row):
    tasks: int
    runs: int
    failed_runs: int
    score: Estimate | None
    difference: Estimate | None
    retention: Estimate | None
    passing: float
    improved: float
    regressed: float
    gain: Estimate | None
    listing_tokens: float | None
    body_tokens: float | None
    reference_tokens: float | None
    saving: Estimate | None
    read_rate: float | None


class RoutingRow(Row):
    requests: int
    failed_runs: int
    missed: float | None
    false: float | None
    kept: Estimate | None


class Loss(msgspec.Struct):
    """An assertion, or a trigger request, on which a variant does worse than the original."""

    model: str
    skill: str
    condition: str
    task: str
    assertion: int | None  # counted from 1; None for a trigger request
    text: str
    before: float
    after: float


class Summary(msgspec.Struct):
    executions: list[ExecutionRow]
    routings: list[RoutingRow]
    losses: list[Loss]


def summarise(results: Results) -> Summary:
    skills = {skill.id: skill for skill in results.skills}
    summary = Summary([], [], [])

    def verdict(key: Key, pairs: Sequence[Pair[T]]) -> Verdict | None:
        model, skill, condition = key
        if condition in CONTROLS:
            return verdicts.usefulness(pairs) if condition == ORIGINAL else None
        routed = isinstance(pairs[0].run, Routing)
        infos = [skills[name] for name in set(skills_of(pairs))]
        if all(condition in (info.same_listing if routed else info.unchanged) for info in infos):
            return Verdict.UNCHANGED
        found = verdicts.fidelity(pairs)
        if model and skill and condition in results.variants:
            drops = sorted(verdicts.drops(pairs), key=lambda drop: drop.after - drop.before)
            lost = [drop for drop in drops if drop.clear] or (drops if found is Verdict.REGRESSED else [])
            summary.losses += [_loss(model, skills[skill], condition, drop, routed) for drop in lost]
        return found

    for key, runs in _grouped(paired(results.executions, NONE), results).items():
        summary.executions.append(_execution_row(key, verdict(key, runs), runs))
    wanted = {(skill.id, r.id) for skill in results.skills for r in skill.requests if r.should_trigger}
    for key, picks in _grouped(paired(results.routings, NAME_ONLY), results).items():
        summary.routings.append(_routing_row(key, verdict(key, picks), picks, wanted))
    return summary


def shortfalls(results: Results, summary: Summary, threshold: float) -> list[str]:
    """Where a variant keeps less than `threshold`: over all skills, or in one that clearly regressed."""
    figures: list[tuple[Row, str, Estimate | None]] = [
        *((row, "retention", row.retention) for row in summary.executions),
        *((row, "routing kept", row.kept) for row in summary.routings),
    ]
    return [
        f"{row.skill or 'all skills'}, {row.condition}, {row.model}: "
        + (
            f"{name} {kept.value:.3f} is below {threshold}"
            if kept
            else f"no {name}, as the original scored 0"
        )
        for row, name, kept in figures
        if row.model and row.condition in results.variants and row.verdict is not Verdict.UNCHANGED
        if (row.skill is None or row.verdict is Verdict.REGRESSED)
        and (kept is None or kept.value < threshold)
    ]


def reworded(summary: Summary, results: Results) -> Summary:
    """The summary of the same runs, with its losses in the words of these results, which may have none."""
    skills = {skill.id: skill for skill in results.skills}
    losses = [
        replace(loss, text=_wording(skills[loss.skill], loss.task, loss.assertion)) for loss in summary.losses
    ]
    return replace(summary, losses=losses)


def to_json(results: Results, summary: Summary) -> str:
    """The results, with their summary under "summary". All ASCII, so it is safe on a terminal."""
    return json.dumps(msgspec.to_builtins(results) | {"summary": msgspec.to_builtins(summary)})


def _grouped(pairs: Iterable[Pair[T]], results: Results) -> dict[Key, list[Pair[T]]]:
    groups: dict[Key, list[Pair[T]]] = defaultdict(list)
    for pair in pairs:
        run = pair.run
        groups[run.model, run.skill, run.condition].append(pair)
        groups[run.model, None, run.condition].append(pair)
        if len(results.models) > 1:
            groups[None, None, run.condition].append(pair)
    models = [*results.models, None]
    conditions = [*CONTROLS, *results.variants, *results.baselines]
    order = sorted(groups, key=lambda key: (key[1] or "", models.index(key[0]), conditions.index(key[2])))
    return {key: groups[key] for key in order}


def _execution_row(key: Key, verdict: Verdict | None, pairs: list[Pair[Execution]]) -> ExecutionRow:
    skills = skills_of(pairs)
    tasks = by_task(pairs)
    scores = [
        (round(fmean(p.run.score for p in task), 9), round(fmean(p.original.score for p in task), 9))
        for task in tasks
    ]
    retained = [min(new / old, 1) if old else 1 for new, old in scores]
    solved = any(old for _, old in scores)
    used = [pair.run.tokens for pair in pairs if pair.run.tokens]
    costs = [
        (pair.original.tokens.per_run - pair.run.tokens.per_run, pair.original.tokens.per_run, pair.run.skill)
        for pair in pairs
        if pair.run.tokens and pair.original.tokens
    ]
    return ExecutionRow(
        *key,
        verdict,
        tasks=len({(pair.run.skill, pair.run.task) for pair in pairs}),
        runs=len(pairs),
        failed_runs=len(pairs) - len(used),
        score=mean([pair.run.score for pair in pairs], skills),
        difference=verdicts.difference(pairs),
        retention=mean(retained, skills_of(task[0] for task in tasks)) if solved else None,
        passing=fmean(new >= old for new, old in scores),
        improved=fmean(new > old for new, old in scores),
        regressed=fmean(new < old for new, old in scores),
        gain=ratio([p.run.score - p.floor.score for p in pairs], [1 - p.floor.score for p in pairs], skills),
        listing_tokens=_average([tokens.listing for tokens in used]),
        body_tokens=_average([tokens.body for tokens in used]),
        reference_tokens=_average([tokens.references for tokens in used]),
        saving=ratio(*zip(*costs, strict=True)) if costs else None,
        read_rate=_average([pair.run.reads > 0 for pair in pairs if pair.run.tokens]),
    )


def _routing_row(
    key: Key, verdict: Verdict | None, pairs: list[Pair[Routing]], wanted: set[tuple[str, str]]
) -> RoutingRow:
    runs = [pair.run for pair in pairs]
    return RoutingRow(
        *key,
        verdict,
        requests=len({(run.skill, run.task) for run in runs}),
        failed_runs=sum(run.failed for run in runs),
        missed=_average([1 - run.score for run in runs if (run.skill, run.task) in wanted]),
        false=_average([1 - run.score for run in runs if (run.skill, run.task) not in wanted]),
        kept=ratio([run.score for run in runs], [pair.original.score for pair in pairs], skills_of(pairs)),
    )


def _loss(model: str, skill: SkillInfo, condition: str, drop: verdicts.Drop, routed: bool) -> Loss:
    number = None if routed else drop.index + 1
    text = _wording(skill, drop.task, number)
    return Loss(model, skill.id, condition, drop.task, number, text, drop.before, drop.after)


def _wording(skill: SkillInfo, task: str, assertion: int | None) -> str:
    if assertion is None:
        request = next(request for request in skill.requests if request.id == task)
        return f"{'loads' if request.should_trigger else 'stays out'} for: {request.query or request.id}"
    assertions = next(each.assertions for each in skill.tasks if each.id == task)
    return assertions[assertion - 1] if assertions else f"assertion {assertion} of task {task}"


def _average(values: Sequence[float]) -> float | None:
    return round(fmean(values), 6) if values else None
