"""Rules that a model merged from one passage into another.

When the author edits the first passage, its original cannot come back. Undoing the second would then
remove the only place where the rule still stands.
"""

import re
from collections.abc import Iterable

from skillreducer.skill.steps import Step

FEWEST_WORDS = 2  # one word in common is mostly chance

# Long words, numbers, and overlapping pairs of characters in scripts without spaces.
_TELLING = re.compile(r"(?=([\u3040-\ud7af]{2}))|([^\W\u3040-\ud7af]{4,}|\d+)")


def _words(text: str) -> set[str]:
    return {pair or word for pair, word in _TELLING.findall(text.lower())}


def left_out(steps: Iterable[Step]) -> set[str]:
    """The words that these rewordings took out of their passages."""
    return {word for step in steps for word in _words(step.was) - _words("\n".join(step.now))}


def borrowed_lines(step: Step, lent: set[str]) -> list[str]:
    """The lines of a rewording that say something which came from another passage."""
    if step.to or not lent:
        return []
    own = _words(step.was)
    return [line for line in step.now[step.context :] if len((_words(line) - own) & lent) >= FEWEST_WORDS]
