"""Rules that a model merged from one passage into another.

When the author edits the first passage, its original cannot come back. Undoing the second would then
remove the only place where the rule still stands.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skillreducer.skill.steps import Step

FEWEST_WORDS = 2  # one word in common is mostly chance

# Long words, numbers, and overlapping pairs of characters in scripts without spaces.
_TELLING = re.compile(r"(?=([\u3040-\ud7af]{2}))|([^\W\u3040-\ud7af]{4,}|\d+)")


def _words(text: str) -> set[str]:
    return {pair or word for pair, word in _TELLING.findall(text.lower())}


@dataclass(frozen=True)
class Loans:
    """What the edited passages gave to others."""

    words: frozenset[str] = frozenset()
    orders: frozenset[int] = frozenset()

    def including(self, edited: Sequence[Step]) -> "Loans":
        left_out = (_words(step.was) - _words("\n".join(step.now)) for step in edited)
        return Loans(self.words.union(*left_out), self.orders.union(step.order for step in edited))

    def held_in(self, step: Step, before: Step | None) -> list[str]:
        """The paragraphs of a step's new text that must outlast its undoing. `before` is the step before."""
        lines = step.now[step.context :]
        if step.to or not self.orders or not any(lines):
            return []
        # A step that replaced nothing is an excerpt, split off the passage of the step before.
        if not step.was and step.order - 1 in self.orders:
            return ["\n".join(lines)]
        own = _words(step.was or (before.was if before else ""))
        return [line.strip() for line in lines if len((_words(line) - own) & self.words) >= FEWEST_WORDS]
