"""Keeping a record true to the present text: dropping what no longer applies, adding a new pass."""

from msgspec.structs import replace

from skillreducer.skill.candidate import Candidate
from skillreducer.skill.edits import Edit
from skillreducer.skill.markdown import Document
from skillreducer.skill.record import Record, block_mark, description_applies, section_marks
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import Step
from skillreducer.skill.undo import undo


def pruned(skill: Skill, record: Record) -> Record:
    """The record without the text that the author has since replaced or deleted."""
    # A move holds no text. It stays while its file does, as other steps may depend on it.
    stale = {id(step) for step in record.steps if not step.to or step.to not in skill.files}
    if stale:
        undone = undo(skill.files, record.steps)
        # Only a replaced text's original tells which lines elsewhere hold a part of it.
        stale &= set() if undone.borrowed else set(map(id, undone.missed))
    return replace(
        record,
        description=record.description if description_applies(skill, record) else None,
        body=[entry for entry in record.body if id(entry) not in stale],
    )


def extended_body(
    record: Record, before: Skill, candidate: Candidate, edits: list[Edit], more: list[str]
) -> list[Step | str]:
    """The record's body entries, with this pass and some more marks inserted where its text stands."""
    known = set(record.seen)
    entries: list[Step | str] = []
    for marks in section_marks(before.document, candidate.edited.document):
        if fresh := [mark for mark in dict.fromkeys(marks) if mark not in known]:
            entries.append(" ".join(fresh))
            known.update(fresh)
    own = [edit.span.start for edit in edits if edit.span.file == before.file_name]
    old = [entry for entry in record.body if entry]
    at = _place(old, before.document, min(own, default=0))
    return [*old[:at], *candidate.steps, *entries, *more, *old[at:]]


def _place(entries: list[Step | str], document: Document, line: int) -> int:
    """Just after the entry for the last heading before the line."""
    if not entries:
        return 0
    places: dict[str, int] = {}
    for index, entry in enumerate(entries):
        for mark in entry.split() if isinstance(entry, str) else ():
            places.setdefault(mark, index + 1)
    earlier = (block_mark(block) for block in reversed(document.headings) if block.start < line)
    return next((places[mark] for mark in earlier if mark in places), 0)
