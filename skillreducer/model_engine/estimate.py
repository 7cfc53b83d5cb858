"""What a run may cost, and when it has paid for itself."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillreducer.agent.loop import ANSWER_WORDS
from skillreducer.engine import MODEL, Job, Proposal
from skillreducer.errors import SkillError
from skillreducer.model_engine import prompts
from skillreducer.model_engine.batches import batches, size
from skillreducer.model_engine.behaviour import TASKS
from skillreducer.model_engine.describing import is_open
from skillreducer.model_engine.engine import ModelEngine
from skillreducer.options import Options
from skillreducer.pipeline import reduce_skill
from skillreducer.results import Result
from skillreducer.skill.find import find_skills
from skillreducer.skill.skill import read_skill
from skillreducer.skill.tokens import count

_KEPT = 0.5  # about the share of a text that its rewording takes, with the JSON around it
_RUNS = TASKS + 1  # one task usually runs on the original too
_ANSWER = 2 * ANSWER_WORDS


@dataclass
class _Estimator:
    """Stands in for the engine, so that the pipeline itself decides which skills have work left."""

    behaviour_gate: bool
    name: str = MODEL
    input: float = 0
    output: float = 0

    def propose(self, job: Job) -> Proposal:
        if "description" in job.stages and is_open(job):
            self.input += count(prompts.DESCRIBE + prompts.ROUTE) + 3500
            self.output += 1200
        if "body" in job.stages and (work := batches(job)).groups:
            body, whole = size(work.body), sum(map(size, work.groups))
            each_batch = count(prompts.COMPRESS + prompts.FAITHFULNESS)
            self.input += len(work.groups) * (each_batch + body) - body + (2.2 + _KEPT) * whole
            self.output += 1.3 * _KEPT * whole
            self.input += count(prompts.TIGHTEN) + _KEPT * body
            self.output += _KEPT * body
            if self.behaviour_gate:
                self.input += whole + _RUNS * (
                    2 * (_KEPT * body + 500) + 0.2 * (whole - body) + 1.5 * _ANSWER
                )
                self.output += 800 + _RUNS * _ANSWER
        return Proposal()


def estimate(
    paths: Sequence[Path],
    options: Options,
    engine: ModelEngine,
    exclude: Callable[[Path], bool] | None = None,
) -> tuple[int, int]:
    """Input and output tokens, roughly. Nothing is asked or written."""
    estimator = _Estimator(engine.behaviour_gate)
    for file in find_skills(paths, exclude).skills:
        with suppress(SkillError, OSError):  # the run itself reports these
            reduce_skill(read_skill(file), estimator, options)
    return int(round(estimator.input, -2)), int(round(estimator.output, -2))


def payback_runs(results: Sequence[Result]) -> int | None:
    """Runs of each skill after which the tokens saved equal those spent; None if either is nothing."""
    spent = sum(result.tokens_spent for result in results)
    saved = sum(each.per_run_saving + each.before.description - each.after.description for each in results)
    return math.ceil(spent / saved) if spent and saved > 0 else None
