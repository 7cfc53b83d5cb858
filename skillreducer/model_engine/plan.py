"""What is to become of each span, and the edits that bring it about."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from skillreducer.description.terms import terms
from skillreducer.engine import Job
from skillreducer.model_engine.fences import expanded
from skillreducer.model_engine.spans import Passage
from skillreducer.skill.edits import Edit, Span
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
    excerpt: str = ""  # with code labels; if given, only this moves and the wording stays

    @property
    def leaves(self) -> Topic | None:
        """Where the whole span goes."""
        return None if self.excerpt else self.to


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

    def excerpt(self, number: int) -> str:
        return expanded(self.change(number).excerpt, self.passages[number].text)

    def all_text(self, number: int) -> str:
        return "\n\n".join(filter(None, (self.text(number), self.excerpt(number))))

    def tokens(self, number: int) -> int:
        return count(self.all_text(number), self.job.options.tokenizer)

    def moved_tokens(self, number: int) -> int:
        return count(self.excerpt(number) or self.text(number), self.job.options.tokenizer)

    def home(self, number: int) -> str:
        topic = self.change(number).leaves
        return topic.path if topic else self.passages[number].span.file

    def files(self) -> dict[str, str]:
        """What the spans say, by the file that they end up in."""
        texts = defaultdict(list)
        for number in self.passages:
            texts[self.home(number)].append(self.text(number))
            if topic := self.change(number).to:
                texts[topic.path].append(self.excerpt(number))
        return {path: "\n".join(own) for path, own in texts.items()}

    def at_hand(self, number: int) -> set[str]:
        """The files that an agent has read by the time it reads this span."""
        return {self.job.skill.file_name, self.passages[number].span.file, self.home(number)}

    def topics(self) -> dict[Topic, list[int]]:
        found = defaultdict(list)
        for number, change in sorted(self.changes.items()):
            if change.to:
                found[change.to].append(number)
        return found

    def other_spans(self, number: int, named: Iterable[int]) -> tuple[int, ...]:
        """Those of the numbers in a model's answer that are spans, other than this one."""
        return tuple(other for other in named if other in self.passages and other != number)

    def put(self, number: int, change: Change) -> None:
        if change.excerpt and not change.to:
            change = replace(change, wording=f"{change.wording}\n\n{change.excerpt}", excerpt="")
        if change.wording is None and change.to is None:
            self.changes.pop(number, None)
        else:
            self.changes[number] = replace(change, to=None) if change.wording == "" else change

    def keep_in_place(self, number: int, reason: str) -> None:
        change = self.change(number)
        if change.to:
            self.setbacks[number] = reason
            self.put(number, replace(change, to=None))

    def restore_wording(self, number: int, reason: str) -> None:
        """Give a span its own words back, and likewise any span that was merged into it."""
        change = self.change(number)
        if change.wording is None:
            return
        borrowed = terms(self.all_text(number)) - terms(self.passages[number].text)
        self.setbacks[number] = reason
        self.put(number, Change(change.kind, to=change.leaves))
        for other, merged in list(self.changes.items()):
            if number in merged.said_in and borrowed & terms(self.passages[other].text):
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
            if change.excerpt:
                # Two edits, so that the author can change what stays without stranding what moved.
                edits.append(Edit(span, wording))
                span, wording = Span(span.file, span.end, span.end), self.excerpt(number)
            edits.append(Edit(span, wording, change.to.path if change.to else "", stub))
            pointed |= {change.to} if change.to else set()
        return edits

    def _stub(self, number: int, topic: Topic, first: bool) -> str:
        passage = self.passages[number]
        keeps_heading = self.change(number).leaves and self._heads_text_that_stays(passage)
        parts = [f"{'#' * passage.level} {passage.title}"] if keeps_heading else []
        return "\n\n".join([*parts, topic.pointer] if first else parts)

    def _heads_text_that_stays(self, passage: Passage) -> bool:
        number = passage.number + 1
        while passage.level and (later := self.passages.get(number)):
            if later.span.file != passage.span.file or 0 < later.level <= passage.level:
                break
            if not self.change(number).leaves and self.text(number):
                return True
            number += 1
        return False
