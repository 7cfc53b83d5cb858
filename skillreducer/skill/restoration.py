"""From a compressed skill and its record back to the original, in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from skillreducer.errors import SkillError
from skillreducer.skill.files import RECORD, foreign_paths
from skillreducer.skill.record import description_applies, read_record
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import Step
from skillreducer.skill.undo import Undone, undo


@dataclass
class Restoration:
    changes: dict[str, bytes | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def restoration(skill: Skill) -> Restoration:
    """The changes that give back the original, with the author's later edits kept."""
    record = read_record(skill)
    if record is None:
        return Restoration()
    _refuse_links(skill, record.steps)
    undone = undo(skill.files, record.steps)
    if undone.stranded:
        raise SkillError(
            f"the pointer to {min(undone.kept_files)} was edited or parted from its heading, so its original "
            f"wording has no place to go; undo that edit, or delete {RECORD} to keep the skill as it is"
        )
    result = Restoration({**undone.changes, RECORD: None}, _notes(undone))
    if record.description and description_applies(skill, record):
        result.changes[skill.file_name] = record.description.undone(skill.changed(undone.changes))
    elif record.description:
        result.notes.append("kept the description, which was edited after compression")
    return result


def original(skill: Skill) -> Skill:
    """The skill as it was before compression, in memory."""
    return skill.changed(restoration(skill).changes)


def _refuse_links(skill: Skill, steps: Sequence[Step]) -> None:
    foreign = tuple(f"{path}/" for path in foreign_paths(skill.files))
    for path in sorted({path for step in steps for path in (step.file, step.to) if path}):
        if f"{path}/".startswith(foreign):
            raise SkillError(f"{RECORD} names {path}, which is a link or belongs to another skill")


def _notes(undone: Undone) -> list[str]:
    notes = [f"kept {file}, as its pointer was edited or another link needs it" for file in undone.kept_files]
    notes += [
        f"kept text that may hold part of a passage you edited: {text.splitlines()[0][:80]}"
        for text in undone.borrowed
    ]
    edited = {step.file for step in undone.missed}
    return sorted(notes + [f"kept later edits to compressed text in {file}" for file in edited])
