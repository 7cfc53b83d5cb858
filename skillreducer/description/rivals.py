"""Each skill's nearest siblings, found in time that grows only with the number of skills."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import sqrt
from pathlib import Path

from skillreducer.description.router import profile
from skillreducer.description.terms import mass, weights
from skillreducer.skill.listing import Listing, original_listings

Rivals = tuple[Listing, ...]

RIVALS = 4
# A term that more skills share than this says little about which of them is nearest.
_CROWDED = 48


class RivalIndex:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self.listings = listings
        self._terms = [profile(listing).wanted for listing in listings]
        self._norms = [sqrt(mass(each)) or 1.0 for each in self._terms]
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for index, each in enumerate(self._terms):
            for term in each:
                self._holders[term].append(index)

    def nearest(self, index: int, most: int = RIVALS) -> list[int]:
        own = self._terms[index]
        shared = [term for term in own if len(self._holders[term]) > 1]
        rarest = sorted(shared, key=lambda term: (len(self._holders[term]), term))
        overlap: defaultdict[int, float] = defaultdict(float)
        for rank, (term, worth) in enumerate(zip(rarest, weights(rarest), strict=True)):
            holders = self._holders[term]
            if len(holders) > _CROWDED and rank >= 3:
                break
            for other in holders[:_CROWDED]:
                overlap[other] += worth
        overlap.pop(index, None)
        likely = sorted(sorted(overlap), key=overlap.__getitem__, reverse=True)[: 3 * most]
        return sorted(
            likely, key=lambda other: (-mass(own & self._terms[other]) / self._norms[other], other)
        )[:most]


class Siblings:
    """Skills installed side by side, each under a key. Copies count once, and are not their own rivals."""

    def __init__(self, listings: Mapping[str, Listing]) -> None:
        distinct = {listing: index for index, listing in enumerate(dict.fromkeys(listings.values()))}
        self._places = {key: distinct[listing] for key, listing in listings.items()}
        self._index = RivalIndex(list(distinct))

    def rivals(self, key: str) -> tuple[Listing, ...]:
        nearest = self._index.nearest(self._places[key]) if key in self._places else []
        return tuple(self._index.listings[other] for other in nearest)


def rivals_on_disk(files: Iterable[Path]) -> dict[Path, Rivals]:
    """By SKILL.md. Each folder of skills is read once."""
    shelf = cache(lambda folder: Siblings(original_listings(folder)))
    return {file: shelf(file.parent.parent).rivals(file.parent.name) for file in files}
