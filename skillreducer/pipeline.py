"""One skill, in memory, from what it is to what it should become. Both engines go this one way."""

import re
from dataclasses import dataclass, field
from dataclasses import replace as with_fields

from msgspec.structs import replace

from skillreducer import accounting
from skillreducer.engine import BUILT_IN, MODEL, Engine, Job, Proposal
from skillreducer.options import Options, Stage
from skillreducer.results import Result, Sizes
from skillreducer.skill.candidate import build
from skillreducer.skill.checks import CheckFailed
from skillreducer.skill.files import RECORD, Changes
from skillreducer.skill.inbound import Inbound
from skillreducer.skill.listing import MAX_DESCRIPTION_CHARACTERS, Listing
from skillreducer.skill.markers import kept_parts
from skillreducer.skill.record import Record, block_mark, read_record
from skillreducer.skill.restoration import restoration
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import line_ending
from skillreducer.skill.upkeep import extended_body, pruned

_NO_LINKS = Inbound()
_READ_DISALLOWED = re.compile(r"(?<![\w(])Read\b")


@dataclass
class Outcome:
    result: Result
    skill: Skill  # as it should become
    # Each is one safe write. Starting afresh takes two: back to the original, then forward.
    writes: list[Changes] = field(default_factory=list)

    def advance(self, changes: Changes) -> None:
        self.writes.append(changes)
        self.skill = self.skill.changed(changes)


def reduce_skill(
    skill: Skill,
    engine: Engine,
    options: Options,
    rivals: tuple[Listing, ...] = (),
    inbound: Inbound = _NO_LINKS,
    explain: bool = True,
) -> Outcome:
    """Work out a skill's compressed form."""
    work = _Reduction(skill, engine, options, explain)
    work.measure()
    if work.stages:
        work.compress(rivals, inbound)
    return work.concluded()


def reduce_if_settled(
    skill: Skill, engine: Engine, options: Options, sizes: bool, explain: bool
) -> Outcome | None:
    """The outcome where it is the same among any neighbours: there is nothing to do, or nothing to gain.

    Where there is nothing to do, no engine is loaded, and without `sizes` no tokenizer.
    """
    work = _Reduction(skill, engine, options, explain)
    if work.stages and (engine.name != BUILT_IN or work.outcome.writes):
        return None
    if sizes or work.stages:
        work.measure()
    if work.stages:
        proposal = engine.propose(work.job())
        if _gains(proposal):
            return None
        work.report(proposal)
    return work.concluded()


def _gains(proposal: Proposal) -> bool:
    return bool(proposal.description or proposal.edits)


class _Reduction:
    """Starts by finding which stages are still open."""

    def __init__(self, skill: Skill, engine: Engine, options: Options, explain: bool) -> None:
        self.start, self.engine, self.options, self.explain = skill, engine, options, explain
        self.outcome = Outcome(Result(name=skill.name), skill)
        self.result = self.outcome.result
        self.stages: tuple[Stage, ...] = ()
        self.stored = read_record(skill)  # as its file has it
        self.record = self.stored or Record(engine=engine.name, stages=[])  # as it should be
        if "skill" in kept_parts(skill):
            self.result.notes.append("kept as written, as its marker asks")
            return
        if self.stored and self._starts_afresh():
            restored = restoration(skill)
            self.result.notes += restored.notes
            self.outcome.advance(restored.changes)
            self.stored, self.record = None, Record(engine=engine.name, stages=[])
        elif self.stored:
            self.record = pruned(skill, self.stored)
        if self.record.engine == engine.name:
            self.stages = _open_stages(self.outcome.skill, self.record, options, self.result.notes)

    def _starts_afresh(self) -> bool:
        """Only an explicit request does: a redo, a model over a built-in result, or a tighter budget."""
        record, limits = self.record, self.options.budget.limits()
        if self.options.redo or (self.engine.name, record.engine) == (MODEL, BUILT_IN):
            return True
        tighter = {name for name, limit in limits.items() if limit < record.budget.get(name, limit + 1)}
        if not tighter or record.engine != self.engine.name:
            return False
        return not tighter.isdisjoint(accounting.exceeded(self.start, record, self.options))

    def measure(self) -> None:
        """After starting afresh, the figures compare with the original, which is what gets compressed."""
        self.result.before = self.result.after = Sizes.of(self.outcome.skill, self.options.tokenizer)

    def job(self, rivals: tuple[Listing, ...] = (), inbound: Inbound = _NO_LINKS) -> Job:
        skill, obstacle = self.outcome.skill, _obstacle_to_moving(self.outcome.skill, inbound)
        note = f"nothing is moved, because {obstacle}"
        if obstacle and "body" in self.stages and note not in self.result.notes:
            self.result.notes.append(note)
        seen = self.record.seen | inbound.marks(skill) if inbound else self.record.seen
        # A missed budget names the largest parts that stay.
        explain = self.explain or bool(self.options.budget.limits())
        return Job(skill, self.options, self.stages, rivals, seen, may_move=not obstacle, explain=explain)

    def report(self, proposal: Proposal) -> None:
        result = self.result
        result.decisions, result.verdicts = proposal.decisions, proposal.verdicts
        result.calls, result.tokens_spent = proposal.calls, proposal.tokens_spent
        result.notes += proposal.notes

    def compress(self, rivals: tuple[Listing, ...], inbound: Inbound) -> None:
        job = self.job(rivals, inbound)
        proposal = self.engine.propose(job)
        worth_a_record = _gains(proposal)
        # Neighbours come and go, and a second run must change nothing. So whether a skill is touched
        # at all depends on the skill alone. A model is not asked twice.
        if self.engine.name == BUILT_IN and (inbound or (rivals and not proposal.edits)):
            alone = self._alone(inbound, proposal)
            worth_a_record = _gains(alone)
            proposal = proposal if worth_a_record else alone
        self.report(proposal)
        if inbound:
            _explain_links(self.result, inbound.linked_lines(job.skill))
        if worth_a_record:
            self._apply(job, proposal, inbound)

    def _alone(self, inbound: Inbound, proposal: Proposal) -> Proposal:
        if inbound:
            return self.engine.propose(self.job())
        if "description" not in self.stages:
            return proposal
        # Rivals have no bearing on the body.
        alone = self.engine.propose(with_fields(self.job(), stages=("description",)))
        alone.decisions += [decision for decision in proposal.decisions if decision.lines]
        return alone

    def _apply(self, job: Job, proposal: Proposal, inbound: Inbound) -> None:
        skill, record, options = job.skill, self.record, self.options
        first_order = max((step.order + 1 for step in record.steps), default=0)
        candidate = build(skill, proposal.description, proposal.edits, first_order)
        if dead := inbound.alive_in(skill).keys() - inbound.alive_in(candidate.skill).keys():
            raise CheckFailed(f"another file's link to {'#'.join(min(dead))} would break")
        if _gains(proposal):
            accounting.account(self.result, job, candidate, proposal)
        else:
            self.result.notes.append(
                "all of it is needed beside its neighbours; the record keeps it that way"
            )
        fits = accounting.fit_marks(candidate.skill, options)
        self.stored = self.record = replace(
            record,
            stages=sorted({*record.stages, *options.stages}),
            budget=record.budget | options.budget.limits(),
            gate_tasks=sorted({*record.gate_tasks, *proposal.gate_tasks}),
            description=candidate.description or record.description,
            body=extended_body(record, skill, candidate, proposal.edits, fits)
            if "body" in self.stages
            else [*record.body, *candidate.steps, *fits],
        )
        self.outcome.advance({**candidate.changes, RECORD: self.record.encode(line_ending(skill.text))})

    def concluded(self) -> Outcome:
        outcome, result = self.outcome, self.result
        if self.stored and self.record != self.stored:
            result.notes.append("the record no longer holds text that was edited or deleted")
            outcome.advance({RECORD: self.record.encode(line_ending(outcome.skill.text))})
        skill, touched = outcome.skill, {path for changes in outcome.writes for path in changes}
        result.files = sorted(path for path in touched if skill.files.get(path) != self.start.files.get(path))
        if result.files:
            result.status = "changed"
        else:
            outcome.writes = []
        if not skill.description:
            result.notes.append("there is no description, so agents can hardly choose this skill")
        sizes = accounting.exceeded(skill, self.record, self.options)
        result.over_budget = accounting.over_budget(result, sizes, self.options)
        if not self.explain:
            result.decisions = []
        return outcome


def _open_stages(skill: Skill, record: Record, options: Options, notes: list[str]) -> tuple[Stage, ...]:
    stages: list[Stage] = []
    place = skill.front_matter.fields.get("description")
    if "description" in options.stages and "description" not in record.stages:
        if place and not place.editable:
            notes.append("the description is left alone, because it is not one plain YAML value")
        elif len(skill.description or "") > MAX_DESCRIPTION_CHARACTERS:
            notes.append(f"the description is over the limit of {MAX_DESCRIPTION_CHARACTERS:,} characters")
        elif "description" not in kept_parts(skill):
            stages.append("description")
    if "body" in options.stages:
        seen = record.seen
        if any(block_mark(block) not in seen for block in skill.document.blocks):
            stages.append("body")
    return tuple(stages)


def _obstacle_to_moving(skill: Skill, inbound: Inbound) -> str | None:
    if skill.file_name in inbound.shared:
        return f"{skill.file_name} is linked into another folder, where new files would be missing"
    if _READ_DISALLOWED.search(skill.front_matter.get("disallowed-tools")):
        return "the skill disallows the Read tool"
    return None


def _explain_links(result: Result, lines: set[int]) -> None:
    """An engine knows only that these lines stay, and not why."""
    for index, each in enumerate(result.decisions):
        if each.action == "kept" and each.lines and each.lines[0] - 1 in lines:
            result.decisions[index] = replace(each, reason="another file links to it")
