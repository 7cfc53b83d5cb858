"""The parts of a description that stay whatever the routing tests say."""

from collections.abc import Sequence

from skillreducer.description.clauses import Clauses
from skillreducer.description.cues import ORDER, OTHER_SKILL, PLAIN_TRIGGER, TRIGGER
from skillreducer.description.masking import mask_quotations
from skillreducer.description.router import profile
from skillreducer.description.terms import STOP_WORDS, mass, terms, word_set
from skillreducer.description.value import Evidence
from skillreducer.skill.listing import Listing

# A rival that shares this much of a description is told apart by every word that differs.
TWIN = 0.6


def required_parts(
    listing: Listing, rivals: Sequence[Listing], clauses: Clauses, evidence: Evidence, cue: int | None
) -> dict[int, str]:
    """The reason for each such part, by index, and for the parts that hold them."""
    own, named = profile(listing).wanted, terms(listing.name)
    twins = [other for rival in rivals if TWIN * mass(own) <= mass(own & (other := profile(rival).wanted))]
    telling = {term for twin in twins for term in own - twin} - named
    plain = [
        index for index, each in enumerate(clauses.sentences) if not each.trigger and each.binding is None
    ]
    cue_follows = cue is not None and clauses.parts[cue].sentence > 0
    job = [0] if cue_follows else [0, *plain[:1]]
    neighbours = [rival.name for rival in rivals if "-" in rival.name]
    reasons: dict[int, str] = {}
    for index, (part, text) in enumerate(zip(clauses.parts, evidence.texts, strict=True)):
        if clauses.is_binding(part):
            reasons[index] = "says what the skill is not for, or limits it"
        elif index == cue:
            reasons[index] = "says when to use the skill"
        elif part.kind == "sentence" and cue is None and not _is_english(clauses.text):
            reasons[index] = "may say when to use the skill, in a language with no known cues"
        elif any(name in text for name in neighbours):
            reasons[index] = "names a sibling"
        elif (part.kind == "sentence" and part.sentence in job) or (
            part.kind == "tail"
            and part.sentence == 0
            and _names_the_job(terms(clauses.text[: part.start]), evidence.terms[index], named)
        ):
            reasons[index] = "says what the skill does"
        elif told := telling & evidence.terms[index]:
            reasons[index] = "tells it from a sibling"
            telling -= told
        elif OTHER_SKILL.search(text):
            reasons[index] = "names another skill"
        elif ORDER.search(mask_quotations(text)):
            reasons[index] = "gives an order"
    for index in sorted(reasons, reverse=True):
        while (parent := clauses.parents[index]) is not None and parent not in reasons:
            reasons[parent], index = reasons[index], parent
    return reasons


def _names_the_job(before: frozenset[str], own: frozenset[str], named: frozenset[str]) -> bool:
    """Whether the opening sentence only comes to its subject in this part, going by the terms of each."""
    return len(before - named) < 2 or (not before & named and bool(own & named))


def first_cue(clauses: Clauses, texts: list[str]) -> int | None:
    """The part that says when to use the skill: the first that plainly does, else any that may."""
    cues = [
        index
        for index, part in enumerate(clauses.parts)
        if clauses.sentences[part.sentence].trigger and TRIGGER.search(texts[index].strip())
    ]
    plain = [index for index in cues if PLAIN_TRIGGER.match(texts[index])]
    # An opening sentence states the job even when it is worded as a cue; the cases follow it.
    later = [index for index in plain if clauses.parts[index].sentence]
    return next(iter(later or plain or reversed(cues)), None)


def _is_english(text: str) -> bool:
    return len(word_set(text) & STOP_WORDS) >= 2
