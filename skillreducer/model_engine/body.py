"""Stage two: draft a plan for the body and references, and pass it through both gates."""

from typing import Any, Literal

from skillreducer.engine import Decision, Job, Proposal, Verdict
from skillreducer.model_engine import behaviour
from skillreducer.model_engine.batches import batches
from skillreducer.model_engine.code_gate import cancel_poor_moves, settle
from skillreducer.model_engine.drafting import draft
from skillreducer.model_engine.faithfulness import CONTROL, apply_reviews, review
from skillreducer.model_engine.plan import Plan
from skillreducer.model_engine.tightening import tighten
from skillreducer.models.concurrency import run_all
from skillreducer.models.seam import Asker
from skillreducer.options import MIN_BODY_SAVING
from skillreducer.skill.candidate import build
from skillreducer.skill.tokens import count

USUAL_NEED = 0.3  # for a reference that the model gave no figure for


def reduce_body(asker: Asker, job: Job, behaviour_gate: bool) -> Proposal:
    work = batches(job)
    proposal = Proposal(notes=work.notes)
    plan = draft(asker, job, work)
    cancel_poor_moves(plan)
    if plan.changes:
        tighten(asker, plan)
        # Tasks come from the original alone, so they are written while Gate 1 runs.
        answers: list[Any] = run_all(
            [
                lambda: review(asker, plan, work.groups),
                lambda: behaviour.trial_tasks(asker, job.skill) if behaviour_gate else [],
            ]
        )
        reviews, tasks = answers
        trusted = all(each.trusted for each in reviews)
        proposal.verdicts.append(Verdict(CONTROL, trusted))
        if trusted:
            mended = apply_reviews(plan, reviews)
            settle(plan)
            detail = f"{mended} spans mended, {len(plan.setbacks)} changes taken back"
            proposal.verdicts += [Verdict("values kept", True), Verdict("faithfulness", True, detail)]
        else:
            plan.restore(list(plan.changes), "the model cannot be trusted to check it")
            proposal.notes.append("the model missed a planted loss, so none of its changes are accepted")
        _give_up_if_slight(plan)
        if plan.changes and behaviour_gate:
            verdict = behaviour.check_behaviour(asker, plan, tasks)
            proposal.verdicts.append(verdict)
            proposal.notes += [] if verdict.passed else [verdict.detail]
            proposal.gate_tasks = [task.id for task in tasks]
            _give_up_if_slight(plan)
        elif plan.changes:
            proposal.verdicts.append(Verdict(behaviour.CHECK, None, "turned off"))
    proposal.edits = plan.edits()
    proposal.read_chances = _read_chances(plan)
    proposal.decisions = [_decision(plan, number) for number in plan.passages]
    return proposal


def _give_up_if_slight(plan: Plan) -> None:
    skill, options = plan.job.skill, plan.job.options
    savings = {
        path: count(skill.files[path].decode().replace("\r\n", "\n"), options.tokenizer)
        - count(content.decode().replace("\r\n", "\n"), options.tokenizer)
        for path, content in build(skill, None, plan.edits()).changes.items()
        if path in skill.files
    }
    least = 1 if options.budget.exceeded(skill, options.tokenizer) else MIN_BODY_SAVING
    if savings.get(skill.file_name, 0) < 0 or sum(savings.values()) < least:
        plan.restore(list(plan.changes), "the saving would be too small to be worth a diff")


def _read_chances(plan: Plan) -> dict[str, float]:
    edited = {plan.passages[number].span.file for number in plan.changes} - {plan.job.skill.file_name}
    chances = {path: plan.needs.get(path, USUAL_NEED) for path in sorted(edited)}
    return chances | {topic.path: topic.need * chances.get(topic.source, 1) for topic in plan.topics()}


def _decision(plan: Plan, number: int) -> Decision:
    passage, change = plan.passages[number], plan.change(number)
    action: Literal["kept", "moved", "reworded", "dropped"]
    if change.to:
        action, reason = "moved", f"{'in part: ' * bool(change.excerpt)}{change.to.pointer}"
    elif change.wording is None:
        action, reason = "kept", passage.fixed or plan.setbacks.get(number, "the model left it as written")
    elif change.wording:
        action, reason = "reworded", f"now {plan.tokens(number)} tokens"
    else:
        action, reason = "dropped", "said elsewhere" if change.said_in else "changes nothing the agent does"
    span = passage.span
    subject = passage.title if span.file == plan.job.skill.file_name else f"{span.file}: {passage.title}"
    need = change.to.need if change.to else None
    return Decision(subject, action, reason, passage.tokens, (span.start + 1, span.end), change.kind, need)
