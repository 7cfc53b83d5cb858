"""A step is one splice of whole lines, with what it takes to find it again and reverse it."""

from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct

from skillreducer.skill.lines import LineIndex

MAX_STEPS = 5_000
_NEARBY = 4  # lines


class Place(Struct, frozen=True, array_like=True):
    """Tells a run of lines from others that read the same."""

    rank: int  # which match of the run this is
    total: int  # and of how many
    above: int  # checksums of the nearest lines that are not blank
    below: int


class Step(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    file: str
    order: int  # steps are undone from the highest down
    now: list[str]  # the lines that stand there now, without their endings
    place: Place
    was: str = ""  # the text they replaced, less any part that moved
    context: int = 0  # leading lines of `now` that only mark the place
    exact: bool = False  # the file has mixed line endings, so `was` is stored as it stood
    to: str = ""  # the file that took the moved lines
    opens: tuple[str, Place] | None = None  # their first line, where they follow others in that file


def place_of(index: LineIndex, wanted: list[str], at: int) -> Place:
    starts = index.matches(wanted)
    return Place(starts.index(at), len(starts), *_neighbours(index.lines, at, len(wanted)))


def locate(index: LineIndex, wanted: list[str], place: Place) -> int | None:
    """Where the run stands now, unless edits have removed it or made it ambiguous."""
    starts = index.matches(wanted)
    recorded = starts[place.rank] if 0 <= place.rank < len(starts) == place.total else None
    for needed in (2, 1):
        likely = _beside(index.lines, starts, len(wanted), place, needed)
        if recorded in likely:
            break
        if len(likely) == 1:
            return likely[0]
    return recorded


def locate_edited(lines: list[str], size: int, place: Place) -> int | None:
    """Where a run that was edited in place stands, going by its neighbours alone."""
    starts = (at for at in range(len(lines) - size + 1) if lines[at])
    likely = _beside(lines, starts, size, place, needed=2)
    return likely[0] if len(likely) == 1 else None


def _beside(lines: list[str], starts: Iterable[int], size: int, place: Place, needed: int) -> list[int]:
    """The runs that still have at least `needed` of their two neighbours."""
    found = []
    for at in starts:
        above, below = _neighbours(lines, at, size)
        if (above == place.above) + (below == place.below) >= needed:
            found.append(at)
    return found


def _neighbours(lines: list[str], at: int, size: int) -> tuple[int, int]:
    above = next(filter(None, reversed(lines[max(at - _NEARBY, 0) : at])), "")
    below = next(filter(None, lines[at + size : at + size + _NEARBY]), "")
    return crc32(above[:200].encode()), crc32(below[:200].encode())
