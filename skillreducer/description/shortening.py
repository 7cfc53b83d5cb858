"""Stage one of the built-in engine: delete every part of a description that no routing test needs."""

from functools import lru_cache

from skillreducer.description.clauses import Clauses
from skillreducer.description.search import WORTH_A_TEST, Search
from skillreducer.description.trials import Request
from skillreducer.description.value import Evidence, gather, shipped_valuer
from skillreducer.engine import Decision, Job, Proposal, Verdict
from skillreducer.options import MIN_DESCRIPTION_SAVING, SHORT_DESCRIPTION
from skillreducer.skill.record import task_id
from skillreducer.skill.skill import Skill
from skillreducer.skill.tokens import count, count_each
from skillreducer.skill.triggers import author_triggers

# Tried in turn while a budget is exceeded. The author's evals and the other tests still hold.
_UNDER_BUDGET = (0.6, 1.0)
MAX_PARTS = 150


def shorten_description(job: Job, proposal: Proposal) -> None:
    text, tokenizer, budget = job.skill.description or "", job.options.tokenizer, job.options.budget

    def over_budget(candidate: str) -> bool:
        tokens, characters = budget.description_tokens, budget.description_characters
        return (tokens is not None and count(candidate, tokenizer) > tokens) or (
            characters is not None and len(candidate) > characters
        )

    size = count(text, tokenizer)
    if size <= SHORT_DESCRIPTION and not over_budget(text):
        if text:
            proposal.decisions.append(Decision(text, "kept", "short already", size))
        return
    if not (valued := _valued_parts(job.skill)):
        proposal.notes.append(f"the description has more clauses than the limit of {MAX_PARTS}")
        return
    clauses, evidence, values = valued
    authored = [
        Request(each.query, each.should_trigger) for each in author_triggers(job.skill.files, proposal.notes)
    ]
    search = Search(job, clauses, evidence, values, authored, WORTH_A_TEST)
    for threshold in _UNDER_BUDGET:
        if over_budget(search.result):
            search = Search(job, clauses, evidence, values, authored, threshold)
    worthwhile = size - count(search.result, tokenizer) >= (
        1 if over_budget(text) else MIN_DESCRIPTION_SAVING
    )
    if worthwhile:
        proposal.description = search.result
        proposal.gate_tasks += [task_id(request.text) for request in authored]
        proposal.verdicts.append(Verdict("local routing", True, f"{len(search.trials)} tests"))
    for index, tokens in enumerate(count_each(evidence.texts, tokenizer)) if job.explain else ():
        dropped = index not in search.kept
        reason = search.reason(index) if worthwhile or not dropped else "too little to gain"
        subject = evidence.texts[index].strip(" ,;\n")
        proposal.decisions.append(
            Decision(subject, "dropped" if dropped and worthwhile else "kept", reason, tokens)
        )


@lru_cache(maxsize=1)  # a skill may be tried both among its rivals and alone
def _valued_parts(skill: Skill) -> tuple[Clauses, Evidence, list[float]] | None:
    clauses = Clauses(skill.description or "")
    if len(clauses.parts) > MAX_PARTS:
        return None
    evidence = gather(skill, clauses)
    return clauses, evidence, shipped_valuer()(evidence)
