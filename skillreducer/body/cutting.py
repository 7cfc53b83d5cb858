"""A move as edits: its sections go, around whatever stays, and a pointer takes their place."""

from skillreducer.body.planning import Move
from skillreducer.body.sections import UNTITLED, Section, run_lines, run_text
from skillreducer.body.staying import Staying
from skillreducer.skill.edits import Edit, Span
from skillreducer.skill.skill import Skill


def cut(
    skill: Skill,
    sections: list[Section],
    staying: list[Staying],
    move: Move,
    path: str,
    pointer: str,
    titled: bool,
) -> list[Edit]:
    document = skill.document
    first = move.sections[0]
    edits: list[Edit] = []
    pending: list[int] = []
    shown = {first} if titled else set()

    def heading(index: int) -> str:
        return run_text(document, sections[index].blocks[:1]).rstrip("\n")

    def flush() -> None:
        while pending and document.blocks[pending[-1]].kind == "rule":
            pending.pop()  # it divides what stays
        if pending:
            span = Span(skill.file_name, *run_lines(document, range(pending[0], pending[-1] + 1)))
            edits.append(Edit(span, to=path, stub="\n\n".join(stub)))
            pending.clear()
            stub.clear()

    stub = [heading(first), pointer] if titled else [pointer]
    for index in move.sections:
        for run in sections[index].runs:
            if run not in staying[index].runs:
                pending += run
                continue
            # A rule keeps the headings above it, as they say what it applies to.
            above = [at for at in _lineage(sections, index, move) if at not in shown]
            shown.update(above)
            stub += [heading(at) for at in above if sections[at].level != UNTITLED]
            flush()
    flush()
    return edits


def _lineage(sections: list[Section], index: int | None, move: Move) -> list[int]:
    """A section's ancestors within the move, then itself."""
    if index is None or index not in move.sections:
        return []
    return [*_lineage(sections, sections[index].parent, move), index]
