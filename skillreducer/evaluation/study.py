"""A study from start to end: prepare each skill, run every round, and collect what happened."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from skillreducer.errors import SkillError, Waiting
from skillreducer.evaluation.baselines import baseline
from skillreducer.evaluation.memory import Memory
from skillreducer.evaluation.plan import Plan
from skillreducer.evaluation.preparing import Prepared
from skillreducer.evaluation.results import (
    Execution,
    Results,
    Routing,
    Skip,
)
from skillreducer.evaluation.rounds import Contestant, Round
from skillreducer.evaluation.subjects import Subject
from skillreducer.evaluation.triggering import trigger_requests
from skillreducer.models.concurrency import DEFAULT_CONCURRENCY, run_each

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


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
            memory = self.memory if model.identity else Memory()
            turn = Round(skill, model, repeat, plan, memory, self.concurrency)
            for task in skill.tasks:
                work = partial(turn.execute, task, self.judge.model, skill.subject.id not in self.waiting)
                jobs.append(_Job(skill, f"task {task.id} on {model.name}", work))
            if skill.requests:
                jobs.append(_Job(skill, f"triggering on {model.name}", turn.route))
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
