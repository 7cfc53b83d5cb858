"""Finding runs of lines in a file under edit, without reading the whole file for each."""

from collections import Counter
from collections.abc import Iterable

from skillreducer.errors import SkillError
from skillreducer.skill.text import bare

_MAX_EFFORT = 300_000_000
_FIRST_REACH = 128  # lines


class Effort:
    """Bounds work that grows as steps times lines. It is counted, not timed, so every machine agrees."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, comparisons: int) -> None:
        self.spent += comparisons
        if self.spent > _MAX_EFFORT:
            raise SkillError("there are more edits than the limit for text of this length")


class LineIndex:
    """Edits go through a file in order, so a search spreads from the last until it has met every copy."""

    def __init__(self, lines: Iterable[str], effort: Effort) -> None:
        self.lines = bare(lines)
        self._copies = Counter(self.lines)
        self._last_edit = 0
        self._effort = effort

    def splice(self, start: int, end: int, lines: Iterable[str]) -> None:
        self._copies.subtract(self.lines[start:end])
        self.lines[start:end] = new = bare(lines)
        self._copies.update(new)
        self._last_edit = start

    def matches(self, wanted: list[str]) -> list[int]:
        """Where a run of bare lines starts. An empty run stands at the start of the file."""
        if not wanted:
            return [0]
        rarest = min(wanted, key=self._copies.__getitem__)
        self._effort.spend(len(wanted) + self._copies[rarest] * (200 + len(wanted)))
        offset = wanted.index(rarest)
        starts = [at - offset for at in self._places(rarest) if at >= offset]
        return [at for at in starts if self.lines[at : at + len(wanted)] == wanted]

    def _places(self, line: str) -> list[int]:
        reach, copies = _FIRST_REACH, self._copies[line]
        while True:
            first = max(0, self._last_edit - reach)
            near = self.lines[first : self._last_edit + reach]
            if near.count(line) == copies:
                break
            reach *= 8
        self._effort.spend(3 * len(near))
        places, at = [], -1
        for _ in range(copies):
            at = near.index(line, at + 1)
            places.append(first + at)
        return places
