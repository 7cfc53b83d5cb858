"""Gate 1, the part that needs no model: values survive, nothing is invented, moves pay, the result builds."""

import posixpath
import re

from skillreducer.body.rules import states_rule
from skillreducer.model_engine.fences import has_label, pieces
from skillreducer.model_engine.literals import holds, invented, required
from skillreducer.model_engine.plan import Plan
from skillreducer.skill.candidate import build
from skillreducer.skill.checks import CheckFailed
from skillreducer.skill.placeholders import placeholders
from skillreducer.skill.structure import TAG
from skillreducer.skill.tokens import READ_COST, count

MOST_NEED = 0.5  # what more runs than this need does not move


def findings(plan: Plan) -> dict[int, list[str]]:
    """What is wrong with each reworded or dropped span, in words that a model can act on."""
    files, skill = plan.files(), plan.job.skill
    source = "\n".join([skill.text, *skill.files, *(passage.text for passage in plan.passages.values())])
    found = {
        number: [*_losses(plan, number, files), *_damage(plan, number, source)]
        for number, change in sorted(plan.changes.items())
        if change.wording is not None
    }
    return {number: problems for number, problems in found.items() if problems}


def hosts(plan: Plan, number: int) -> tuple[int, ...]:
    """Of the spans said to hold this one's content, those that the agent would have read."""
    return tuple(
        other
        for other in plan.change(number).said_in
        if plan.text(other) and plan.home(other) in plan.at_hand(number)
    )


def _losses(plan: Plan, number: int, files: dict[str, str]) -> list[str]:
    passage, change = plan.passages[number], plan.changes[number]
    holders = hosts(plan, number)
    near = "\n".join([plan.all_text(number), *map(plan.text, holders)])
    at_hand = [near, *(files.get(path, "") for path in sorted(plan.at_hand(number)))]
    # A number means nothing away from its sentence, so finding it anywhere in the file is not enough.
    lost = {
        value.text
        for value in required(passage.text, change.illustrations, change.kind == "example")
        if not any(holds(text, value) for text in ([near] if value.is_number else at_hand))
    }
    names = (posixpath.basename(path) for path in plan.job.skill.files if path != plan.job.skill.file_name)
    lost |= {
        name
        for name in names
        if "." in name and name in passage.text and not any(name in text for text in at_hand)
    }
    problems = [f"lacks {text}" for text in sorted(lost)]
    prose = "".join(piece.text for piece in pieces(passage.text) if not piece.number)
    if change.said_in and not holders:
        problems.append("leaves things to text that was dropped or stands in a file the agent may not read")
    elif not change.wording and not holders and states_rule(prose):
        problems.append("drops a rule that no other span is said to hold")
    return problems


def _damage(plan: Plan, number: int, source: str) -> list[str]:
    passage, text, skill = plan.passages[number], plan.all_text(number), plan.job.skill
    problems = [f"invents {value}" for value in invented(text, source)]
    if passage.span.file == skill.file_name:
        old, new = (set(placeholders(skill, each)) for each in (passage.text, text))
        moved = set(placeholders(skill, plan.excerpt(number)))
        problems += [f"lacks {each}" for each in sorted(old - new)]
        problems += [f"moves {each}, which works only in {skill.file_name}" for each in sorted(moved)]
        problems += [f"invents {each}" for each in sorted(new - old)]
    elif not text and getattr(plan.passages.get(number - 1), "span", passage.span).file != passage.span.file:
        problems.append("drops the opening of a file; keep at least a title")
    if has_label(text) or not all(piece.closed for piece in (*pieces(plan.text(number)), *pieces(text))):
        problems.append("has an open code fence, or a label that names no code block")
    if _unpaired(plan.text(number), passage.tags) != _unpaired(passage.text, passage.tags):
        problems.append(f"does not keep the tags {', '.join(sorted(passage.tags))} as they were")
    if re.search(r"[\x00-\x08\x0b-\x1f]", text):
        problems.append("holds a control character")
    return problems


def _unpaired(text: str, names: frozenset[str]) -> list[str]:
    left: list[str] = []
    for closing, name in TAG.findall(text):
        if closing and left[-1:] == [name.lower()]:
            left.pop()
        elif name.lower() in names:
            left.append(closing + name.lower())
    return left


def cancel_poor_moves(plan: Plan) -> None:
    job = plan.job
    pressed = any(
        not name.startswith("desc") for name in job.options.budget.exceeded(job.skill, job.options.tokenizer)
    )
    for topic, numbers in plan.topics().items():
        size = sum(map(plan.moved_tokens, numbers))
        reads = 0 if pressed else topic.need * (size + READ_COST)
        if topic.need > MOST_NEED or size - count(topic.pointer, job.options.tokenizer) <= reads:
            for number in numbers:
                plan.keep_in_place(number, "moving it would not pay for the pointer and the reads")


def settle(plan: Plan) -> None:
    """Take back changes until all that remain pass. Each taking back can undermine another change."""
    before = None
    while before != plan.changes:
        before = dict(plan.changes)
        merged_into = {other for change in before.values() for other in change.said_in}
        for number in before:
            if number not in merged_into and plan.tokens(number) >= plan.passages[number].tokens:
                plan.restore_wording(number, "the new wording was no shorter")
        cancel_poor_moves(plan)
        for number, problems in findings(plan).items():
            plan.restore_wording(number, f"the new wording {problems[0]}")
        if before == plan.changes:
            for number, problem in _unbuildable(plan, [], sorted(plan.changes)).items():
                plan.restore([number], problem)


def _unbuildable(plan: Plan, accepted: list[int], numbers: list[int]) -> dict[int, str]:
    """By halving, the changes that fail the pipeline's checks when added to the accepted ones."""
    try:
        build(plan.job.skill, None, plan.edits([*accepted, *numbers]))
    except CheckFailed as error:
        if len(numbers) <= 1:
            return dict.fromkeys(numbers, error.problem)
        half = len(numbers) // 2
        return _unbuildable(plan, accepted, numbers[:half]) | _unbuildable(plan, accepted, numbers[half:])
    accepted += numbers
    return {}
