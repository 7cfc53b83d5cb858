"""What every result must pass before it is written, whichever engine proposed it."""

from collections import Counter
from collections.abc import Sequence

from skillreducer.errors import SkillError
from skillreducer.skill.edits import Edit
from skillreducer.skill.files import Files
from skillreducer.skill.links import is_relative, resolve
from skillreducer.skill.markdown import Document, parse, undefined_labels
from skillreducer.skill.placeholders import placeholders
from skillreducer.skill.relink import linking_to
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import Step
from skillreducer.skill.structure import ties, unpaired_tags
from skillreducer.skill.text import decode
from skillreducer.skill.undo import undo

Documents = dict[str, Document]


class CheckFailed(SkillError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the result failed a check before writing: {problem}")
        self.problem = problem


def check_edits(before: Skill, after: Skill, edits: Sequence[Edit], steps: Sequence[Step]) -> None:
    """Raise CheckFailed unless the edits are reversible and leave the structure working."""
    touched = {path for step in steps for path in (step.file, step.to) if path}
    _every_line_accounted_for(before.files, after.files, touched, steps)
    linking = linking_to(before.files, {path for path in touched if path in before.files})
    paths = touched.union(linking, (edit.span.file for edit in edits))
    old, new = _documents(before, paths), _documents(after, paths)
    _blocks_uncut(old, edits)
    _pairs_whole(old, new, touched)
    if (dead := _dead_links(after.files, new)) and (broken := dead - _dead_links(before.files, old)):
        raise CheckFailed(f"the link to {min(broken)} would break")
    for path in sorted(touched & old.keys()):
        if lost := undefined_labels(old[path], new[path]):
            raise CheckFailed(f"the link [{min(lost)}] would lose its definition")
    expanded = set(placeholders(before, before.body))
    if expanded and (lost := expanded.difference(placeholders(after, after.body))):
        raise CheckFailed(f"the placeholder {min(lost)} would leave {before.file_name}")


def check_front_matter(before: Skill, after: Skill, description: str | None) -> None:
    """Raise CheckFailed unless the description reads back as meant and nothing else changed."""

    def rest(skill: Skill) -> dict[str, str]:
        fields = skill.front_matter.fields
        return {key: skill.text[at.start : at.end] for key, at in fields.items() if key != "description"}

    if after.description != description:
        raise CheckFailed("the description would not read back as written")
    if before.front_matter.end and rest(before) != rest(after):
        raise CheckFailed("other front matter would change")
    if after.front_matter.problem and not before.front_matter.problem:
        raise CheckFailed("the front matter would no longer be valid YAML")


def _documents(skill: Skill, paths: set[str]) -> Documents:
    return {
        path: skill.document if path == skill.file_name else parse(decode(path, skill.files[path]))
        for path in sorted(paths)
        if path in skill.files
    }


def _every_line_accounted_for(before: Files, after: Files, touched: set[str], steps: Sequence[Step]) -> None:
    changes = undo(after, steps).changes
    for path in sorted(touched):
        if changes.get(path, after.get(path)) != before.get(path):
            raise CheckFailed(f"undoing the edits would not give back {path}")


def _blocks_uncut(documents: Documents, edits: Sequence[Edit]) -> None:
    for span in sorted(edit.span for edit in edits):
        document = documents[span.file]
        for line in (span.start, span.end):
            block = document.blocks[document.block_at(line)] if document.blocks else None
            if block and block.start < line < block.end and block.kind in ("code", "table"):
                raise CheckFailed(f"an edit would cut through line {line + 1} of {span.file}")


def _pairs_whole(before: Documents, after: Documents, touched: set[str]) -> None:
    def census(documents: Documents) -> tuple[Counter[str], Counter[str]]:
        tied, halves = Counter[str](), Counter[str]()
        for path in touched & documents.keys():
            tied.update(tie.tag for tie in ties(documents[path]))
            halves.update(unpaired_tags(documents[path]))
        return tied, halves

    (old, old_halves), (new, new_halves) = census(before), census(after)
    if new[""] > old[""]:
        raise CheckFailed("a code fence would be left open")
    if split := (new_halves - old_halves) & old:
        raise CheckFailed(f"a pair of <{min(split)}> tags would be split")


def _dead_links(files: Files, documents: Documents) -> set[str]:
    """Missing files, and missing anchors in the given documents."""
    dead = set()
    for path, document in documents.items():
        for link in filter(is_relative, document.links):
            target, anchor = resolve(path, link.target)
            if target not in files:
                dead.add(target)
            elif anchor and target in documents and anchor not in documents[target].anchors:
                dead.add(f"#{anchor}")
    return dead
