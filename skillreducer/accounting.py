"""A result's figures: what moved and what went, and how it stands to its budget."""

from hashlib import blake2b

from msgspec.structs import replace

from skillreducer.engine import Job, Proposal, Verdict
from skillreducer.options import MIN_BODY_SAVING, MIN_DESCRIPTION_SAVING, Options
from skillreducer.results import Result, Sizes
from skillreducer.skill.candidate import Candidate
from skillreducer.skill.checks import CheckFailed
from skillreducer.skill.record import Record
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import with_ending
from skillreducer.skill.tokens import READ_COST, count_each

_CHECKED = ("every line accounted for", "structure whole", "links alive", "placeholders kept", "smaller")


def account(result: Result, job: Job, candidate: Candidate, proposal: Proposal) -> None:
    """Count what moved and what went, and refuse a result that is not smaller."""
    skill, tokenizer = job.skill, job.options.tokenizer
    before, after = result.before, Sizes.of(candidate.skill, tokenizer)
    references = [path for path in candidate.changes if path != skill.file_name]

    def tokens(version: Skill) -> dict[str, int]:
        texts = (with_ending(version.files.get(path, b"").decode(), "\n") for path in references)
        return dict(zip(references, count_each(texts, tokenizer), strict=True))

    old, new = tokens(skill), tokens(candidate.skill)
    body_saving = before.body - after.body
    reference_saving = sum(old[path] - new[path] for path in references if old[path])
    budgeted = bool(job.options.budget.limits())
    if proposal.edits and (
        body_saving < 0 or body_saving + reference_saving < (1 if budgeted else MIN_BODY_SAVING // 2)
    ):
        raise CheckFailed("the body would not be smaller")
    # A model may replace a description that is missing or too thin to route; that counts as growth.
    saving = before.description - after.description
    if proposal.description and not proposal.calls and saving < (1 if budgeted else MIN_DESCRIPTION_SAVING):
        raise CheckFailed("the description would not be smaller")

    def read_cost(size: int) -> int:
        return size + READ_COST if size else 0

    chances = proposal.read_chances
    reads = sum(chances.get(path, 0) * (read_cost(new[path]) - read_cost(old[path])) for path in references)
    result.after = after
    result.moved = sum(new[path] for path in references if not old[path])
    result.removed = max(0, body_saving + reference_saving - result.moved)
    result.per_run_saving = round(body_saving - reads)
    result.verdicts = [*(Verdict(check, True) for check in _CHECKED), *proposal.verdicts]


def exceeded(skill: Skill, record: Record | None, options: Options) -> dict[str, int]:
    """The size of the skill, for each limit that it is over."""
    budget = options.budget
    if record and (mark := _fit_mark(skill, options)) and mark in record.seen:
        budget = replace(budget, description_tokens=None, body_tokens=None)
    return budget.exceeded(skill, options.tokenizer)


def fit_marks(skill: Skill, options: Options) -> list[str]:
    """For the record: that this very text is within its token limits, so a hook need load no tokenizer."""
    mark = _fit_mark(skill, options)
    return [mark] if mark and not options.budget.exceeded(skill, options.tokenizer) else []


def _fit_mark(skill: Skill, options: Options) -> str | None:
    limits = options.budget.description_tokens, options.budget.body_tokens
    if limits == (None, None):
        return None
    counted = options.tokenizer, limits, skill.description, with_ending(skill.body, "\n")
    return blake2b(ascii(counted).encode(), digest_size=8).hexdigest()


def over_budget(result: Result, sizes: dict[str, int], options: Options) -> list[str]:
    limits = options.budget.limits()
    return [
        f"{name.replace('_', ' ')}: {size:,}, over the limit of {limits[name]:,}; {_in_the_way(result, name)}"
        for name, size in sizes.items()
    ]


def _in_the_way(result: Result, limit: str) -> str:
    in_description = limit.startswith("description")
    kept = [
        each for each in result.decisions if each.action == "kept" and (each.lines is None) == in_description
    ]
    largest = sorted(kept, key=lambda decision: -decision.tokens)[:3]
    if not largest:
        return "what is left was settled by an earlier run or by its author (see --redo and --model)"
    return "in the way: " + "; ".join(
        f'"{each.subject[:50]}" ({each.tokens}: {each.reason})' for each in largest
    )
