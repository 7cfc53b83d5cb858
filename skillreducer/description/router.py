"""The local router: a cheap, sensitive stand-in for an agent choosing from a listing."""

from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from skillreducer.description.cues import EXCLUSION, SENTENCE_END
from skillreducer.description.terms import mass, terms
from skillreducer.skill.listing import Listing

_USUAL_TERMS = 30
# Mild, so that stripping a description to bare keywords gains little.
_LENGTH_EFFECT = 0.1


class Profile(Struct, frozen=True):
    """What a listing attracts, and what it says it is not for."""

    wanted: frozenset[str]
    unwanted: frozenset[str] = frozenset()

    def score(self, request: frozenset[str]) -> float:
        length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(self.wanted) / _USUAL_TERMS
        return (mass(request & self.wanted) - mass(request & self.unwanted)) / length


@lru_cache(maxsize=20_000)
def profile(listing: Listing) -> Profile:
    wanted, unwanted = [listing.name], []
    for sentence in SENTENCE_END.split(listing.description):
        exclusion = EXCLUSION.search(sentence)
        at = exclusion.start() if exclusion else len(sentence)
        wanted.append(sentence[:at])
        unwanted.append(sentence[at:])
    attracts = terms(" ".join(wanted))
    return Profile(attracts, terms(" ".join(unwanted)) - attracts)


def scores(request: str, listings: Sequence[Listing]) -> list[float]:
    """For each listing, about the share of the request that it accounts for."""
    asked = terms(request)
    whole = mass(asked) or 1.0
    return [profile(listing).score(asked) / whole for listing in listings]
