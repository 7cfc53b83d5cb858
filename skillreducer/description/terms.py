"""Text as the terms that a router matches, in any language."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse, repeat
from operator import add
from pathlib import Path

import msgspec

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_ASCII_BREAKS = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256))
_SHORTEST_STEM = 3
_SUFFIX = re.compile(
    rf"(?<=\w{{{_SHORTEST_STEM}}})"
    r"(?:ations?|ating|ated|ates?|ments?|ings?|ions?|ies|ied|ers?|ed|es|(?<!s)s|ly|e|y)$"
)
_FUNCTION_WORDS = """
    a about all also an and any are as ask asked asks at be been but by can could do does even for from
    has have help helps how i if in including into is it its like me mention mentions my need needs not
    of on or our please request requests said say says should skill so someone such than that the their
    them then there these they this those through to trigger triggers use used user users using via want
    wants was we what when whenever where whether which while who will with would you your
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
# Praise and padding. Some of it is rare in descriptions, but no request is routed by it.
_PADDING = """
    actionable advice approachable best better careful carefully clear complete comprehensive consistent
    detailed easier easily easy effective effectively efficient efficiently everyone excellent expert
    flexible follow following follows good great guidance guide guides helpful high highly important
    intelligent many powerful practical practice practices professional provide provides providing quality
    quick quicker quickly range results robust seamless seamlessly situations smart thorough things useful
    valuable variety various way ways whole wide
"""
_UNROUTABLE = STOP_WORDS | frozenset(_PADDING.split())
RARE_WEIGHT = 8.0


def words(text: str) -> list[str]:
    """Lower-case words; scripts written without spaces give overlapping pairs of characters."""
    pieces = _pieces(text)
    return pieces if text.isascii() else list(chain.from_iterable(map(_words_in, pieces)))


def word_set(text: str) -> set[str]:
    found = set(_pieces(text))
    if not text.isascii():
        mixed = list(filterfalse(str.isascii, found))
        found.difference_update(mixed)
        found.update(*map(_words_in, mixed))
    return found


def _pieces(text: str) -> list[str]:
    """Breaking at ASCII punctuation first is several times quicker, and leaves little for the pattern."""
    lower = unicodedata.normalize("NFC", text).lower().encode(errors="replace")
    return lower.translate(_ASCII_BREAKS).decode().split()


def _words_in(piece: str) -> list[str]:
    if piece.isascii():
        return [piece]
    found: list[str] = []
    for word in _word_pattern().findall(piece):
        found += map(add, word, word[1:]) if word >= "\u3040" and len(word) > 2 else [word]
    return found


@cache  # slow to compile, and seldom needed
def _word_pattern() -> re.Pattern[str]:
    return re.compile(rf"[{CJK}]+|[^\W_{CJK}]+")


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word[:40])


@lru_cache(maxsize=256)  # a name or a part is asked about many times in one search
def terms(text: str) -> frozenset[str]:
    return frozenset(map(_stem, word_set(text) - _UNROUTABLE))


def terms_among(sought: frozenset[str], text: str) -> frozenset[str]:
    """Those that a long text has. A stem opens as its word does, so most words need no stemming."""
    openings = {term[:_SHORTEST_STEM] for term in sought}
    likely = {word for word in word_set(text) if word[:_SHORTEST_STEM] in openings}
    return sought.intersection(map(_stem, likely - _UNROUTABLE))


@cache
def _weights() -> dict[str, float]:
    file = Path(__file__).parents[1] / "weights" / "terms.json"
    return msgspec.json.decode(file.read_bytes(), type=dict[str, float])


def weights(some: Iterable[str]) -> Iterator[float]:
    """How rare each term is among public descriptions. Fixed, so that siblings cannot shift it."""
    return map(_weights().get, some, repeat(RARE_WEIGHT))


def mass(some: frozenset[str] | set[str]) -> float:
    # Weights are multiples of 1/8, so the sum is exact whatever the order of the set.
    return sum(weights(some)) if some else 0.0
