"""Gate 1, the part for a model: a separate call compares old and new, under a planted control."""

from dataclasses import dataclass, replace
from functools import partial

from msgspec import Struct

from skillreducer.agent.quoting import digest, quoted
from skillreducer.model_engine import prompts
from skillreducer.model_engine.batches import size
from skillreducer.model_engine.code_gate import findings, hosts
from skillreducer.model_engine.drafting import tidied
from skillreducer.model_engine.fences import labelled
from skillreducer.model_engine.plan import Plan
from skillreducer.model_engine.spans import Passage
from skillreducer.models.concurrency import run_all
from skillreducer.models.seam import Asker, Question

CONTROL = "planted loss found"
MOST_FINDINGS = 30  # shown for one span

# An original, a rewording that loses a condition, and a word that any account of the loss will hold.
CONTROLS = (
    (
        "When the work is done, delete your scratch notes, unless the user has annotated them.",
        "When done, delete your scratch notes.",
        "annotat",
    ),
    (
        "You may overwrite an earlier draft, but only after its owner has countersigned the new one.",
        "You may overwrite an earlier draft.",
        "countersign",
    ),
    (
        "Send the finished summary to everyone on the thread, except for outside contractors.",
        "Send the summary to everyone on the thread.",
        "contractor",
    ),
)


class Fault(Struct):
    span: int
    lost: str
    mended: str
    mended_excerpt: str = ""
    illustrations: list[str] = []


class Review(Struct):
    faults: list[Fault]
    faithful: list[int]
    misplaced: list[int]


@dataclass(frozen=True)
class Reviewed:
    """The answer for one batch. Its spans are numbered afresh, so that the control does not stand out."""

    review: Review
    numbers: dict[int, int]  # from those shown to the plan's
    trusted: bool


def review(asker: Asker, plan: Plan, groups: list[list[Passage]]) -> list[Reviewed]:
    problems = findings(plan)
    changed = [group for group in groups if any(passage.number in plan.changes for passage in group)]
    return run_all(partial(_review, asker, plan, group, problems) for group in changed)


def comparison(plan: Plan, number: int) -> str:
    change = plan.change(number)
    new = "(the same)" if change.wording is None else change.wording or "(dropped)"
    moved = [quoted("moved-behind-pointer", change.to.pointer)] if change.to else []
    moved += [quoted("moved-excerpt", change.excerpt)] if change.excerpt else []
    return "\n".join([quoted("original", labelled(plan.passages[number].text)), quoted("new", new), *moved])


def _review(asker: Asker, plan: Plan, group: list[Passage], problems: dict[int, list[str]]) -> Reviewed:
    skill = plan.job.skill
    entries: list[tuple[int | None, str, str]] = []
    for passage in group:
        number, file = passage.number, passage.span.file
        if number not in plan.changes:
            entries.append((number, f"{file}, unchanged", passage.text))
            continue
        found = "\n".join(problems.get(number, [])[:MOST_FINDINGS])
        check = f"\n{quoted('code-check', found)}" if found else ""
        entries.append((number, file, comparison(plan, number) + check))

    seed = int(digest(*(text for _, _, text in entries)), 16)
    original, lossy, word = CONTROLS[seed % len(CONTROLS)]
    at = seed // len(CONTROLS) % len(group)
    entries.insert(
        at + 1, (None, group[at].span.file, f"{quoted('original', original)}\n{quoted('new', lossy)}")
    )

    asked = {passage.number for passage in group}
    rest = [plan.text(n) for n in plan.passages if n not in asked and plan.home(n) == skill.file_name]
    parts = [quoted("description", skill.description or "", skill.name)]
    parts += (
        [quoted("context", "\n\n".join(filter(None, rest)), f"the new {skill.file_name}")] if rest else []
    )
    parts += [quoted("span", text, f"{shown}: {note}") for shown, (_, note, text) in enumerate(entries, 1)]
    question = Question(
        "faithfulness", prompts.FAITHFULNESS, "\n\n".join(parts), 2000 + size(group), skill.name
    )
    answer = asker.ask(question, Review)
    trusted = at + 2 not in answer.faithful and any(
        fault.span == at + 2 and word in (fault.lost + fault.mended).lower() for fault in answer.faults
    )
    numbers = {shown: number for shown, (number, _, _) in enumerate(entries, 1) if number in plan.changes}
    return Reviewed(answer, {shown: number for shown, number in numbers.items() if number}, trusted)


def apply_reviews(plan: Plan, reviews: list[Reviewed]) -> int:
    """Take mended wordings, which code has yet to check, and return how many. Silence is no approval."""
    mended = 0
    rejected: dict[int, str] = {}
    for each in reviews:
        faults = {fault.span: fault for fault in each.review.faults}
        for shown, number in each.numbers.items():
            if (fault := faults.get(shown)) and (wording := tidied(fault.mended)):
                change = replace(plan.change(number), wording=wording, said_in=hosts(plan, number))
                excerpt = change.excerpt and (tidied(fault.mended_excerpt) or change.excerpt)
                illustrations = (*change.illustrations, *fault.illustrations)
                plan.put(number, replace(change, illustrations=illustrations, excerpt=excerpt))
                mended += 1
            elif fault:
                rejected[number] = f"the new wording lost: {' '.join(fault.lost.split())[:200]}"
            elif shown not in each.review.faithful:
                rejected[number] = "the check did not vouch for it"
                plan.keep_in_place(number, rejected[number])
            if shown in each.review.misplaced:
                plan.keep_in_place(number, "it is needed where the pointer would not lead to it")
    for number, reason in rejected.items():
        plan.restore_wording(number, reason)
    return mended
