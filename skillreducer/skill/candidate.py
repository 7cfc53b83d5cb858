"""Turning proposed changes into a checked skill, in memory."""

from collections.abc import Sequence

from msgspec import Struct

from skillreducer.skill.checks import CheckFailed, check_edits, check_front_matter
from skillreducer.skill.edits import Draft, Edit, Span
from skillreducer.skill.files import is_inside, is_markdown
from skillreducer.skill.frontmatter import scalar_source
from skillreducer.skill.record import DescriptionChange, with_description_source
from skillreducer.skill.relink import relink
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import Step
from skillreducer.skill.text import is_mixed, line_ending, with_ending


class Candidate(Struct, frozen=True):
    skill: Skill
    changes: dict[str, bytes]
    steps: list[Step]
    description: DescriptionChange | None
    edited: Skill  # with the body edits alone; the checks have parsed it


def build(skill: Skill, description: str | None, edits: Sequence[Edit], first_order: int = 0) -> Candidate:
    """Apply a new description and body edits, mend links, and check the result. Raises CheckFailed."""
    if any(
        edit.span.file == skill.file_name and edit.span.start < skill.document.body_start for edit in edits
    ):
        raise CheckFailed("a body edit would reach into the front matter")
    for path in {edit.to or edit.span.file for edit in edits}:
        if not is_inside(path) or not is_markdown(path):
            raise CheckFailed(f"{path} is not a Markdown file of this skill")
    ending = line_ending(skill.text)
    place = skill.front_matter.fields.get("description")
    if description and not place:
        edits = [_added_description(skill, description), *edits]
    draft = Draft(skill.files, ending, first_order)
    if edits:
        draft.apply(edits)
        relink(draft)
    changes = draft.changes()
    result = edited = skill.changed(changes)
    if edits:
        check_edits(skill, edited, edits, draft.steps)
    change = None
    if description and place:
        if not place.editable:
            raise CheckFailed("the description is not one plain YAML value")
        was = skill.text[place.start : place.end]
        exact = is_mixed(skill.text) and "\n" in was
        change = DescriptionChange(description, was if exact else with_ending(was, "\n"), exact)
        changes = changes | {
            skill.file_name: with_description_source(edited, scalar_source(description, was, ending))
        }
        result = skill.changed(changes)
        if change.undone(result) != edited.files[skill.file_name]:
            raise CheckFailed("undoing the edits would not give back the description")
    check_front_matter(skill, result, description or skill.description)
    return Candidate(result, changes, draft.steps, change, edited)


def _added_description(skill: Skill, description: str) -> Edit:
    line = f"description:{scalar_source(description, '')}\n"
    if skill.front_matter.end:
        closing = skill.document.body_start - 1
        return Edit(Span(skill.file_name, closing, closing), line)
    if skill.text.startswith("\ufeff"):
        raise CheckFailed("front matter cannot go before a byte order mark")
    return Edit(Span(skill.file_name, 0, 0), f"---\nname:{scalar_source(skill.name, '')}\n{line}---\n")
