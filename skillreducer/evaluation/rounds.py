"""One model on one skill, once under every condition: a task, or the trigger requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from msgspec.structs import replace

from skillreducer.agent.grading import grade
from skillreducer.agent.loader import Catalogue
from skillreducer.agent.loop import Run, run_agent
from skillreducer.agent.opencode import OpenCode
from skillreducer.agent.tasks import Task
from skillreducer.evaluation.failures import Examinee, FailedRun
from skillreducer.evaluation.memory import Memory
from skillreducer.evaluation.plan import Plan, run_label
from skillreducer.evaluation.preparing import Prepared
from skillreducer.evaluation.results import (
    AGAIN,
    NAME_ONLY,
    NONE,
    ORIGINAL,
    Execution,
    Routing,
)
from skillreducer.evaluation.triggering import name_only, would_load
from skillreducer.models.concurrency import run_all
from skillreducer.models.seam import Asker
from skillreducer.skill.skill import Skill


@dataclass(frozen=True)
class Contestant:
    """A model by the name that reports give it."""

    name: str
    model: Asker
    harness: OpenCode | None = None  # for its trigger tests, in place of our own listing
    identity: str = ""  # what its failed runs and harness runs are remembered under; none if empty


@dataclass(frozen=True)
class Round:
    skill: Prepared
    model: Contestant
    repeat: int
    plan: Plan
    memory: Memory
    concurrency: int

    def execute(self, task: Task, judge: Asker, ready: bool) -> list[Execution]:
        """One task under every condition. If any run meets an outage, none is scored: runs stay paired."""
        skill, model, repeat = self.skill, self.model, self.repeat
        order = [AGAIN, *skill.subject.variants, *self.plan.baselines]
        names = sorted(skill.versions, key=lambda name: order.index(name) if name in order else -1)
        conditions = {NONE: [], **{name: [skill.versions[name]] for name in names}}
        companions = skill.subject.rivals if skill.bench else []

        def attempt(condition: str) -> Run | FailedRun:
            own = conditions[condition]
            catalogue, loaded = Catalogue([*own, *companions]), [version.name for version in own]
            label = run_label(condition, repeat)
            try:
                return run_agent(self._examinee, catalogue, task, loaded, label, self.plan.answer_words)
            except FailedRun as failure:
                return failure

        runs = run_all([partial(attempt, condition) for condition in conditions], self.concurrency)
        if not ready:
            return []  # a condition is still to come, and all are graded together
        answers = [run.answer if isinstance(run, Run) else "" for run in runs]
        if skill.bench:
            scores = [
                skill.bench.score(answer, [*own, *companions])
                for answer, own in zip(answers, conditions.values(), strict=True)
            ]
            marks = [[score == 1] for score in scores]
        else:
            marks = grade(judge, task, answers)
            scores = [fmean(met) for met in marks]
        executions = {}
        for condition, run, met, score in zip(conditions, runs, marks, scores, strict=True):
            base = Execution(model.name, skill.subject.id, condition, repeat, task.id, met, score)
            executions[condition] = (
                replace(
                    base,
                    tokens=run.tokens,
                    reads=len(run.files_read),
                    files_read=run.files_read,
                    answer=run.answer,
                )
                if isinstance(run, Run)
                else replace(base, error=str(run))
            )
        return [
            *executions.values(),
            *(replace(executions[AGAIN], condition=name) for name in sorted(skill.unchanged)),
        ]

    def route(self) -> list[Routing]:
        skill, model, repeat, subject = self.skill, self.model, self.repeat, self.skill.subject
        same = skill.same_listing
        conditions: Mapping[str, Skill] = {
            NAME_ONLY: name_only(subject.original),
            **{name: skill.versions[name] for name in (ORIGINAL, AGAIN)},
            **{name: version for name, version in subject.variants.items() if name not in same},
        }

        def attempt(condition: str) -> list[Routing]:
            version, label = conditions[condition], run_label(condition, repeat)
            queries = [request.query for request in skill.requests]
            loads: Sequence[bool | None]
            try:
                if model.harness:
                    loads = [self._loads(model.harness, version, query, label) for query in queries]
                else:
                    loads = would_load(self._examinee, version, subject.rivals, queries, repeat, label)
            except FailedRun:
                loads = [None] * len(queries)
            return [
                Routing(
                    model.name, subject.id, condition, repeat, request.id, [right], float(right), load is None
                )
                for request, load in zip(skill.requests, loads, strict=True)
                for right in [load == request.should_trigger]
            ]

        # An OpenCode process takes hundreds of megabytes, so its conditions take turns.
        limit = 1 if model.harness else self.concurrency
        routings = [
            row for rows in run_all([partial(attempt, name) for name in conditions], limit) for row in rows
        ]
        return routings + [
            replace(row, condition=name) for name in same for row in routings if row.condition == AGAIN
        ]

    def _loads(self, harness: OpenCode, version: Skill, query: str, label: str) -> bool:
        skills = [version, *self.skill.subject.rivals]
        key = ("opencode", self.model.identity, label, query, *(entry.text for entry in skills))
        loaded = self.memory.get(*key) or self.memory.put(
            *key, value=str(version.name in harness.run(skills, query).loaded)
        )
        return loaded == "True"

    @property
    def _examinee(self) -> Examinee:
        return Examinee(self.model.model, self.model.identity, self.memory)
