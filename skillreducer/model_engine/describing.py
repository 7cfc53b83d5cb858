"""The describe question: clauses, rewrites, requests and a shadow skill, in one call."""

from typing import Literal

from msgspec import Struct

from skillreducer.agent.quoting import quoted
from skillreducer.description.terms import terms
from skillreducer.engine import Job
from skillreducer.model_engine import prompts
from skillreducer.models.seam import Asker, Question
from skillreducer.options import SHORT_DESCRIPTION
from skillreducer.skill.skill import Skill
from skillreducer.skill.tokens import count

AIM = 0.27
SHORTEST_AIM = 22  # tokens
# Multiples of the aim. When the shortest rewrite fails a test, the next costs only a little more.
LENGTHS = (1, 1.3, 1.7)
FEWEST_TERMS = 3  # beyond those of the name; with fewer, a description is too thin to route
BODY_SHOWN = 6_000  # characters


class Clause(Struct, frozen=True):
    text: str
    short: str
    role: Literal["does", "when", "not"]


class Description(Struct):
    clauses: list[Clause]
    rewrites: list[str]
    requests: list[str]
    near_misses: list[str]
    shadow_name: str
    shadow_description: str


def is_thin(skill: Skill) -> bool:
    return len(terms(skill.description or "") - terms(skill.name)) < FEWEST_TERMS


def over_budget(job: Job) -> list[float]:
    """For each limit that the description is over, the share of it that would fit."""
    budget = job.options.budget
    sizes = budget.exceeded(job.skill, job.options.tokenizer)
    return [budget.limits()[name] / size for name, size in sizes.items() if name.startswith("description")]


def is_open(job: Job) -> bool:
    """Whether the description is worth a call."""
    if is_thin(job.skill):
        return bool(job.skill.body.strip())
    tokens = count(job.skill.description or "", job.options.tokenizer)
    return tokens > SHORT_DESCRIPTION or bool(over_budget(job))


def describe(asker: Asker, job: Job) -> Description:
    skill = job.skill
    tokens = count(skill.description or "", job.options.tokenizer)
    aim = min([max(SHORTEST_AIM, AIM * tokens), *(0.9 * share * tokens for share in over_budget(job))])
    aim = 0.75 * SHORT_DESCRIPTION if is_thin(skill) else aim
    lengths = (f"{round(each * aim)} tokens ({round(0.65 * each * aim)} English words)" for each in LENGTHS)
    parts = [
        quoted("description", skill.description or "(missing)", skill.name),
        quoted("start-of-body", skill.body.replace("\r\n", "\n")[:BODY_SHOWN]),
        *(quoted("other-skill", rival.description, rival.name) for rival in job.rivals),
        f"The rewrites may take at most {'; '.join(lengths)}.",
    ]
    question = Question("describe", prompts.DESCRIBE, "\n\n".join(parts), 2000 + 3 * tokens, skill.name)
    return asker.ask(question, Description)
