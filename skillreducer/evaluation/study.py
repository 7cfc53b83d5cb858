"""Running every condition on the same tasks, and collecting what happened."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import replace

from skillreducer.agent.grading import grade
from skillreducer.agent.loader import Catalogue
from skillreducer.agent.loop import Run, run_agent
from skillreducer.agent.opencode import OpenCode
from skillreducer.agent.tasks import Task
from skillreducer.errors import SkillError, Waiting
from skillreducer.evaluation.baselines import baseline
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
    Results,
    Routing,
    Skip,
)
from skillreducer.evaluation.subjects import Subject
from skillreducer.evaluation.triggering import name_only, trigger_requests, would_load
from skillreducer.models.concurrency import DEFAULT_CONCURRENCY, run_all, run_each
from skillreducer.models.seam import Asker
from skillreducer.skill.skill import Skill

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


@dataclass(frozen=True)
class Contestant:
    """A model by the name that reports give it."""

    name: str
    model: Asker
    harness: OpenCode | None = None  # for its trigger tests, in place of our own listing
    identity: str = ""  # what its failed runs and harness runs are remembered under; none if empty


class _Job(NamedTuple):
    skill: Prepared
    what: str
    work: Callable[[], Any]


def run_study(
    subjects: Sequence[Subject],
    models: Sequence[Contestant],
    plan: Plan | None = None,
    judge: Contestant | None = None,
    *,
    memory: Memory | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    progress: Progress = lambda items, label, total: items,
) -> Results:
    """Compare each subject's variants with its original.

    The judge, or else the first model, writes tasks and grades.
    Raises Waiting only after every question that can be asked yet has been.
    """
    return _Study(models, plan or Plan(), judge or models[0], memory or Memory(), concurrency, progress).run(
        subjects
    )


@dataclass
class _Study:
    models: Sequence[Contestant]
    plan: Plan
    judge: Contestant
    memory: Memory
    concurrency: int
    progress: Progress
    waiting: set[str] = field(default_factory=set)  # ids of skills

    def run(self, subjects: Sequence[Subject]) -> Results:
        plan = self.plan
        variants = list(dict.fromkeys(name for subject in subjects for name in subject.variants))
        plan.check(variants)
        skills = [Prepared(subject) for subject in subjects]
        self._do("Preparing", [job for skill in skills for job in self._preparations(skill)])
        jobs = []
        for skill, model, repeat in product(skills, self.models, range(1, plan.repeats + 1)):
            for task in skill.tasks:
                work = partial(
                    self._execute, skill, model, task, repeat, skill.subject.id not in self.waiting
                )
                jobs.append(_Job(skill, f"task {task.id} on {model.name}", work))
            if skill.requests:
                jobs.append(
                    _Job(skill, f"triggering on {model.name}", partial(self._route, skill, model, repeat))
                )
        trials = [trial for found in self._do("Running", jobs) for trial in found]
        if self.waiting:
            raise Waiting("questions wait for answers")
        skips = {(skip.skill, skip.what, skip.reason): skip for skill in skills for skip in skill.skipped}
        return Results(
            models=[model.name for model in self.models],
            judge=self.judge.name,
            harness="opencode" if any(model.harness for model in self.models) else "built-in",
            repeats=plan.repeats,
            answer_words=plan.answer_words,
            variants=variants,
            baselines=list(plan.baselines),
            skills=[skill.info() for skill in skills],
            executions=[trial for trial in trials if isinstance(trial, Execution)],
            routings=[trial for trial in trials if isinstance(trial, Routing)],
            skipped=[skips[key] for key in sorted(skips)],
        )

    def _do(self, label: str, jobs: list[_Job]) -> list[Any]:
        """The results of the jobs that finished, in order. The others are noted as waiting or skipped."""
        finished = {}
        outcomes = run_each(lambda index: jobs[index].work(), range(len(jobs)), self.concurrency)
        for index, outcome in self.progress(outcomes, label, len(jobs)):
            skill, what, _ = jobs[index]
            if isinstance(outcome, Waiting):
                self.waiting.add(skill.subject.id)
            elif isinstance(outcome, SkillError):
                skill.skipped.append(Skip(skill.subject.id, what, str(outcome), failure=True))
            else:
                finished[index] = outcome
        return [finished[index] for index in sorted(finished)]

    def _preparations(self, skill: Prepared) -> Iterable[_Job]:
        writer = self.judge.model

        def add_baseline(name: str) -> None:
            skill.add(name, baseline(name, skill.subject.original, skill.budget, writer, self.memory))

        if self.plan.tasks:
            yield _Job(skill, "its tasks", partial(skill.choose_tasks, self.plan.tasks, writer))
            for name in self.plan.baselines:
                yield _Job(skill, f"the {name} baseline", partial(add_baseline, name))
        if self.plan.triggers:
            yield _Job(
                skill, "triggering", lambda: skill.requests.extend(trigger_requests(skill.subject, writer))
            )

    def _examinee(self, model: Contestant) -> Examinee:
        return Examinee(model.model, model.identity, self._memory_of(model))

    def _memory_of(self, model: Contestant) -> Memory:
        return self.memory if model.identity else Memory()

    def _execute(
        self, skill: Prepared, model: Contestant, task: Task, repeat: int, ready: bool
    ) -> list[Execution]:
        """One task under every condition. If any run meets an outage, none is scored: runs stay paired."""
        order = [AGAIN, *skill.subject.variants, *self.plan.baselines]
        names = sorted(skill.versions, key=lambda name: order.index(name) if name in order else -1)
        conditions = {NONE: [], **{name: [skill.versions[name]] for name in names}}
        companions = skill.subject.rivals if skill.bench else []

        def attempt(condition: str) -> Run | FailedRun:
            own = conditions[condition]
            catalogue, loaded = Catalogue([*own, *companions]), [version.name for version in own]
            label = run_label(condition, repeat)
            try:
                return run_agent(
                    self._examinee(model), catalogue, task, loaded, label, self.plan.answer_words
                )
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
            marks = grade(self.judge.model, task, answers)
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

    def _route(self, skill: Prepared, model: Contestant, repeat: int) -> list[Routing]:
        subject = skill.subject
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
                    loads = [self._harness_loads(model, version, subject, query, label) for query in queries]
                else:
                    loads = would_load(self._examinee(model), version, subject.rivals, queries, repeat, label)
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

    def _harness_loads(
        self, model: Contestant, skill: Skill, subject: Subject, query: str, label: str
    ) -> bool:
        assert model.harness
        skills = [skill, *subject.rivals]
        memory = self._memory_of(model)
        key = ("opencode", model.identity, label, query, *(entry.text for entry in skills))
        loaded = memory.get(*key) or memory.put(
            *key, value=str(skill.name in model.harness.run(skills, query).loaded)
        )
        return loaded == "True"
