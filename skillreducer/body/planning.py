"""Choosing which runs of sections to move, by expected cost."""

import re
from collections.abc import Sequence
from math import erfc, sqrt

from msgspec import Struct

from skillreducer.body.classifier import RARELY, SOMETIMES, Need
from skillreducer.body.sections import UNTITLED, Section
from skillreducer.skill.tokens import READ_COST

POINTER_COST = 30
TOPIC_COST = 5  # each heading that the pointer has to name
FILE_COST = 15  # favours one file over two
# Sections under one heading tend to be needed together, so each adds only this much of its chance.
TOGETHER = 0.15
LEAST_RECALL = 0.8
MAX_TOPICS = 8
MAX_SECTIONS = 60
# A file of its own for less than this is clutter.
MIN_TOKENS = 130
MIN_SHARED_TOKENS = 70

_STEP = re.compile(r"\W*(?:(?:step|phase|stage|步骤|阶段|ステップ) ?\d|第.{1,2}步)", re.I)
_OPTIONAL = re.compile(r"optional|\bif\b|\bonly\b|可选|任意", re.I)


class Caution(Struct, frozen=True):
    """Chosen by cross-validation over training authors (scripts/train.py --validate)."""

    doubt: float = 0.45  # a section likelier than this to be core never moves
    loss: float = 4.0  # what moving a core token costs, in tokens, beyond reading it back
    risk: float = 1000  # what it costs to leave a skill with less than LEAST_RECALL of its core


class Move(Struct, frozen=True):
    sections: range
    tokens: int  # those that leave SKILL.md
    read_chance: float
    rare: bool  # hardly ever needed, so it shares one file with its like
    core: float  # how many of them are expected to be core
    worth: float


def plan(
    sections: list[Section], needs: list[Need], movable: Sequence[int | None], caution: Caution
) -> list[Move]:
    """The best set of moves. `movable` is each section's free tokens, or None where it must stay whole."""
    core = sum(section.tokens * need.always for section, need in zip(sections, needs, strict=True))
    best: list[tuple[float, Move | None]] = [(0.0, None)] * (len(sections) + 1)
    for first in reversed(range(len(sections))):
        best[first] = (best[first + 1][0], None)
        for move in _moves_from(first, sections, needs, movable, caution):
            if (worth := move.worth + best[move.sections.stop][0]) > best[first][0]:
                best[first] = (worth, move)
    moves, index = [], 0
    while index < len(sections):
        if chosen := best[index][1]:
            moves.append(chosen)
        index = chosen.sections.stop if chosen else index + 1
    return _within_risk(moves, core, caution)


def _within_risk(moves: list[Move], core: float, caution: Caution) -> list[Move]:
    """The safest moves, for as long as they are worth the risk of taking a large part of the core."""
    ordered = sorted(moves, key=lambda move: move.core / move.tokens)
    best, taken = 0.0, 0
    worth = lost = variance = together = 0.0
    for count, move in enumerate(ordered, 1):
        worth += move.worth
        lost += move.core
        # A move is seldom all core or none, and mistakes within one skill are partly shared.
        spread = 0.7 * sqrt(move.core * max(0, move.tokens - move.core))
        variance += spread**2
        together += spread
        spare = (core - lost) * (1 - LEAST_RECALL) / LEAST_RECALL
        deviation = sqrt(0.8 * variance + 0.2 * together**2 + (0.3 * spare) ** 2) + 1
        risk = 0.5 * erfc((spare - lost) / deviation / sqrt(2))
        if (net := worth - caution.risk * risk) > best:
            best, taken = net, count
    return sorted(ordered[:taken], key=lambda move: move.sections.start)


def _is_step(section: Section) -> bool:
    """Parallel sections are usually alternatives, but every run goes through a numbered step."""
    return bool(_STEP.match(section.title)) and not _OPTIONAL.search(section.title)


def _moves_from(
    first: int, sections: list[Section], needs: list[Need], movable: Sequence[int | None], caution: Caution
) -> list[Move]:
    """Each move that starts here: the section, its subsections, and perhaps the siblings that follow."""
    head = sections[first]
    if head.level == UNTITLED or (head.parent is None and first == 0):
        return []
    # Top-level sections are separate topics; subsections share their parent's.
    one_topic = head.parent is not None and sections[head.parent].level > 1
    moves = []
    tokens, tops, children, shallowest = 0, 0, 0, UNTITLED
    core = rare = likeliest = 0.0
    unread, all_rare = 1.0, True
    for last in range(first, min(first + MAX_SECTIONS, len(sections))):
        section, need, free = sections[last], needs[last], movable[last]
        if free is None or section.level < head.level or (section.level == head.level and _is_step(section)):
            break
        top = section.level == head.level
        tops += top
        children += section.parent == first
        shallowest = shallowest if top else min(shallowest, section.level)
        tokens += free
        core += free * need.always
        rare += free * need.rarely
        likeliest = max(likeliest, need.always * min(1, free / 50))
        unread *= 1 - (SOMETIMES * need.sometimes + RARELY * need.rarely) * (1 if last == first else TOGETHER)
        all_rare = all_rare and (need.rarely > 0.45 or len(section.runs) == 1)
        if tops > MAX_TOPICS or (tops > 1 and not (one_topic or all_rare)):
            break
        following = sections[last + 1].level if last + 1 < len(sections) else 0
        # What stays must still hang under its own heading.
        if following > head.level and (tops > 1 or following > shallowest):
            continue
        is_rare = rare > 0.6 * tokens
        if tokens < (MIN_SHARED_TOKENS if is_rare else MIN_TOKENS):
            continue
        chance = 1 - unread * (1 - likeliest)
        named = tops if tops > 1 else 1 + min(children, MAX_TOPICS) * (not is_rare)
        saved = tokens - POINTER_COST - TOPIC_COST * named
        expected = saved - chance * (tokens + READ_COST)
        # A shorter SKILL.md is worth something by itself too: hosts cut long ones.
        worth = expected + saved - caution.loss * core - FILE_COST
        if expected > 0 and worth > 0:
            moves.append(Move(range(first, last + 1), tokens, chance, is_rare, core, worth))
    return moves
