"""What is to become of each span, and the edits that bring it about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from skillreducer.description.terms import terms
from skillreducer.engine import Job
from skillreducer.model_engine.fences import expanded
from skillreducer.model_engine.spans import Passage
from skillreducer.skill.edits import Edit
from skillreducer.skill.links import address
from skillreducer.skill.tokens import count


@dataclass(frozen=True)
class Topic:
    """A new file."""

    path: str
    source: str
    sentence: str  # with the link's text in square brackets
    need: float  # the share of the source's readers that go on to read it

    @property
    def pointer(self) -> str:
        # Agents open files by their path from the skill's folder, so the link shows it once either way.
        target = address(self.source, self.path)
        before, label, after = re.split(r"[][]", self.sentence)
        return f"{before}[{label if target == self.path else self.path}]({target}){after}"


@dataclass(frozen=True)
class Change:
    kind: str = ""
    wording: str | None = None  # with code labels; None keeps the text and "" drops it
    to: Topic | None = None
    said_in: tuple[int, ...] = ()
    illustrations: tuple[str, ...] = ()


@dataclass
class Plan:
    job: Job
    passages: dict[int, Passage]
    changes: dict[int, Change] = field(default_factory=dict)
    needs: dict[str, float] = field(default_factory=dict)  # of the author's references
    setbacks: dict[int, str] = field(default_factory=dict)  # why a change was taken back

    def change(self, number: int) -> Change:
        return self.changes.get(number, Change())

    def text(self, number: int) -> str:
        """What a span now says."""
        original, wording = self.passages[number].text, self.change(number).wording
        return original if wording is None else expanded(wording, original)

    def tokens(self, number: int) -> int:
        return count(self.text(number), self.job.options.tokenizer)

    def home(self, number: int) -> str:
        topic = self.change(number).to
        return topic.path if topic else self.passages[number].span.file

    def at_hand(self, number: int) -> set[str]:
        """The files that an agent has read by the time it reads this span."""
        return {self.job.skill.file_name, self.passages[number].span.file, self.home(number)}

    def topics(self) -> dict[Topic, list[int]]:
        found = defaultdict(list)
        for number, change in sorted(self.changes.items()):
            if change.to:
                found[change.to].append(number)
        return found

    def put(self, number: int, change: Change) -> None:
        if change.wording is None and change.to is None:
            self.changes.pop(number, None)
        else:
            self.changes[number] = replace(change, to=None) if change.wording == "" else change

    def keep_in_place(self, number: int, reason: str) -> None:
        if self.change(number).to:
            self.setbacks[number] = reason
            self.put(number, replace(self.change(number), to=None))

    def restore_wording(self, number: int, reason: str) -> None:
        """Give a span its own words back, and likewise any span that was merged into it."""
        if self.change(number).wording is None:
            return
        borrowed = terms(self.text(number)) - terms(self.passages[number].text)
        self.setbacks[number] = reason
        self.put(number, replace(self.change(number), wording=None, said_in=()))
        for other, change in list(self.changes.items()):
            if number in change.said_in and borrowed & terms(self.passages[other].text):
                self.restore_wording(other, "was merged into a span that got its wording back")

    def restore(self, numbers: Iterable[int], reason: str) -> None:
        for number in numbers:
            self.keep_in_place(number, reason)
            self.restore_wording(number, reason)

    def edits(self, only: Iterable[int] | None = None) -> list[Edit]:
        edits = []
        pointed: set[Topic] = set()
        for number in sorted(self.changes if only is None else only):
            change, span = self.changes[number], self.passages[number].span
            wording = None if change.wording is None else self.text(number)
            stub = self._stub(number, change.to, change.to not in pointed) if change.to else ""
            edits.append(Edit(span, wording, change.to.path if change.to else "", stub))
            pointed |= {change.to} if change.to else set()
        return edits

    def _stub(self, number: int, topic: Topic, first: bool) -> str:
        passage = self.passages[number]
        parts = [f"{'#' * passage.level} {passage.title}"] if self._heads_text_that_stays(passage) else []
        return "\n\n".join([*parts, topic.pointer] if first else parts)

    def _heads_text_that_stays(self, passage: Passage) -> bool:
        number = passage.number + 1
        while passage.level and (later := self.passages.get(number)):
            if later.span.file != passage.span.file or 0 < later.level <= passage.level:
                break
            if not self.change(number).to and self.text(number):
                return True
            number += 1
        return False
