"""Stage two of the built-in engine: classify sections, plan moves, and word them as edits."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from skillreducer.body.classifier import Need, classify
from skillreducer.body.cutting import cut
from skillreducer.body.phrases import language_of
from skillreducer.body.planning import Caution, Move, plan
from skillreducer.body.pointers import Signpost, signpost, topic
from skillreducer.body.sections import Section, run_lines, run_text, split_sections
from skillreducer.body.staying import Staying, assess
from skillreducer.engine import Decision, Job, Proposal
from skillreducer.options import MIN_BODY_SAVING
from skillreducer.skill.candidate import build
from skillreducer.skill.edits import Edit
from skillreducer.skill.naming import Namer
from skillreducer.skill.tokens import count

# Tried in turn while a budget is exceeded. Guarded text and likely core stay even at the last.
UNDER_BUDGET = (Caution(loss=2.5, risk=300), Caution(doubt=0.5, loss=0, risk=0))


class Split(Struct):
    """One way to divide a body between SKILL.md and new files."""

    staying: list[Staying]
    edits: list[Edit] = []
    destinations: dict[int, str] = {}  # by section
    read_chances: dict[str, float] = {}


def move_supplements(job: Job, proposal: Proposal) -> None:
    sections = split_sections(job.skill.document, job.options.tokenizer)
    if not sections:
        return
    needs = classify(job.skill, sections)
    split = divide(job, sections, needs, Caution())
    for caution in UNDER_BUDGET if job.options.budget.limits() else ():
        result = build(job.skill, proposal.description, split.edits).skill
        exceeded = job.options.budget.exceeded(result, job.options.tokenizer)
        if any(not limit.startswith("description") for limit in exceeded):
            split = divide(job, sections, needs, caution)
    proposal.edits += split.edits
    proposal.read_chances |= split.read_chances
    if job.explain:
        proposal.decisions += _decisions(job, sections, needs, split)


def divide(job: Job, sections: list[Section], needs: list[Need], caution: Caution) -> Split:
    staying = assess(job, sections, needs, caution.doubt)
    planned = plan(sections, needs, [each.free for each in staying], caution)
    signs = {move: sign for move in planned if (sign := signpost(move, sections, needs)).actionable}
    split = Split(staying)
    if not signs:
        return split
    language = language_of(job.skill.body)
    for move, path in _paths(job, sections, signs).items():
        sign = signs[move]
        split.edits += cut(
            job.skill, sections, staying, move, path, sign.pointer(path, language), sign.titled
        )
        split.destinations |= dict.fromkeys(move.sections, path)
        split.read_chances[path] = 1 - (1 - split.read_chances.get(path, 0)) * (1 - move.read_chance)
    stubs = count("".join(f"{edit.stub}\n" for edit in split.edits if edit.stub), job.options.tokenizer)
    return split if sum(move.tokens for move in signs) - stubs >= MIN_BODY_SAVING else Split(staying)


def _paths(job: Job, sections: list[Section], signs: dict[Move, Signpost]) -> dict[Move, str]:
    """One topic a file; text that is hardly ever needed shares one."""
    namer = Namer(job.skill)
    rare = [move for move, sign in signs.items() if move.rare and sign.role in ("background", "scope")]
    paths = dict.fromkeys(rare, namer.take("background")) if len(rare) > 1 else {}
    subjects = Counter(sign.subject for sign in signs.values())
    for move, sign in signs.items():
        # Several files from under one heading are told apart by their first sections.
        name = sign.subject if subjects[sign.subject] == 1 else topic(sections[move.sections[0]].title)
        paths[move] = paths.get(move) or namer.take(name)
    return paths


def _decisions(job: Job, sections: list[Section], needs: list[Need], split: Split) -> Iterator[Decision]:
    document = job.skill.document
    for index, (section, need, staying) in enumerate(zip(sections, needs, split.staying, strict=True)):
        left = []
        if path := split.destinations.get(index):
            reason = f"{need.kind}, needed in about {need.share:.0%} of runs: to {path}"
            for run, why in staying.runs.items():
                start, end = run_lines(document, run)
                text = run_text(document, run)
                tokens = count(text, job.options.tokenizer)
                left.append(Decision(text[:60].strip(), "kept", why, tokens, (start + 1, end), "rule", 1.0))
        else:
            reason = staying.whole or next(iter(staying.runs.values()), "too little to gain for the risk")
        yield Decision(
            subject=section.title or section.text[:60],
            action="moved" if path else "kept",
            reason=reason,
            tokens=max(0, section.tokens - sum(each.tokens for each in left)),
            lines=(section.start + 1, section.end),
            kind=need.kind,
            need=round(need.share, 2),
        )
        yield from left
