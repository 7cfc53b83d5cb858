"""What of each section has to stay in SKILL.md, and why."""

from msgspec import Struct

from skillreducer.body.classifier import Need
from skillreducer.body.guards import Guards
from skillreducer.body.rules import is_binding_heading
from skillreducer.body.sections import UNTITLED, Section, run_text
from skillreducer.engine import Job
from skillreducer.skill.markdown import Document
from skillreducer.skill.record import block_mark

# A section with more than this share of text that an earlier run saw is no new text.
_SEEN_SHARE = 0.2
# A bare heading goes where its subsections go, unless it is plainly core.
_BARE_HEADING_DOUBT = 0.9
_REPEATED_HEADING = 5


class Staying(Struct):
    whole: str | None = None  # the reason, if none of the section can move
    runs: dict[range, str] = {}  # else the blocks to leave behind, with reasons
    free: int | None = None  # and the tokens that can go


def assess(job: Job, sections: list[Section], needs: list[Need], doubt: float) -> list[Staying]:
    document, guards = job.skill.document, Guards(job.skill)
    bound: set[int | None] = set()
    assessed = []
    for index, (section, need) in enumerate(zip(sections, needs, strict=True)):
        if section.parent in bound or (section.level > 1 and is_binding_heading(section.title)):
            bound.add(index)
            assessed.append(Staying("its heading marks rules or a required format"))
        elif job.seen and _is_settled(document, section, job.seen):
            assessed.append(Staying("settled by an earlier run"))
        elif need.always > (doubt if len(section.runs) > 1 else _BARE_HEADING_DOUBT):
            assessed.append(Staying("most runs may need it"))
        else:
            assessed.append(_around_guards(document, section, guards))
    return assessed


def _is_settled(document: Document, section: Section, seen: frozenset[str]) -> bool:
    blocks = [document.blocks[index] for index in section.blocks]
    old = [block for block in blocks if block_mark(block) in seen]
    old_lines = sum(block.end - block.start for block in old if block.kind != "rule")
    return blocks[0] in old or old_lines > _SEEN_SHARE * (section.end - section.start)


def _around_guards(document: Document, section: Section, guards: Guards) -> Staying:
    runs = {
        run: reason for run in section.runs if (reason := next(filter(None, map(guards.reason, run)), None))
    }
    if not runs:
        return Staying(free=section.tokens)
    if section.runs[0] in runs and section.level != UNTITLED:
        return Staying(runs[section.runs[0]])
    left = sum(len(run_text(document, run)) for run in runs)
    free = round(section.tokens * (1 - left / len(section.text))) - _REPEATED_HEADING
    return Staying(None, runs, max(0, free))
