"""A description as parts that can each be deleted, leaving whole sentences in the author's words."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from skillreducer.description.cues import EXCLUSION, FOLLOW_ON, RESTRICTION, TRIGGER
from skillreducer.description.lists import deletable_items
from skillreducer.description.masking import mask, mask_quotations
from skillreducer.description.tails import tail_starts

PartKind = Literal["sentence", "aside", "tail", "item"]

_SENTENCE_BREAK = re.compile(
    # A full stop that is no abbreviation, ellipsis, list number or initial.
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\.\.\.)(?<![\s:]\d\.)(?<!\b[A-Z]\.)"
    r"\s+(?![a-z]+\b(?![-:.])|[-*•] )|(?<=[。！？])\s*(?!\s|[-*•] )"
    # A new line that opens with a label, or a new paragraph.
    r"|(?<=[^\s:：])\s*\n\s*(?=[A-Z][\w ]{1,28}:|[^\W_a-zA-Z]{2,8}[:：])"
    r"|(?<=[^\s:：])[ \t]*\n\s*\n\s*(?![-*•] |\d[.)] )"
)
_ENUMERATED = re.compile(r"(?<![\w.])(?:[(（]?[2b]\)|（2）|2\.(?= )|②)")
_NAME = re.compile(r"(?<![\"'“A-Za-z])[A-Za-z]*[A-Z][A-Za-z0-9]+")


class Part(Struct, frozen=True):
    start: int  # the text that goes when it is deleted, separator included
    end: int
    kind: PartKind
    sentence: int
    rank: int = 0  # an item's place in its list
    of: int = 0  # and the length of that list


class Sentence(Struct, frozen=True):
    start: int
    end: int
    trigger: bool  # says when to use the skill
    binding: int | None  # where an exclusion or a restriction starts
    follows_on: bool


class Clauses:
    def __init__(self, text: str) -> None:
        self.text = text
        self._masked = mask(text)
        self.sentences = list(self._sentences())
        self.parts = sorted(
            (part for index in range(len(self.sentences)) for part in self._parts(index)),
            key=lambda part: (part.start, -part.end),
        )
        # For each part, the smallest one that holds it.
        self.parents: list[int | None] = []
        open_parts: list[int] = []
        for index, part in enumerate(self.parts):
            while open_parts and self.parts[open_parts[-1]].end < part.end:
                open_parts.pop()
            self.parents.append(open_parts[-1] if open_parts else None)
            open_parts.append(index)

    def own_ranges(self) -> list[list[tuple[int, int]]]:
        """For each part, its text outside the parts within it."""
        edges = [[part.start] for part in self.parts]
        for part, parent in zip(self.parts, self.parents, strict=True):
            if parent is not None:
                edges[parent] += [part.start, part.end]
        return [
            list(zip(own[::2], [*own[1::2], part.end], strict=True))
            for own, part in zip(edges, self.parts, strict=True)
        ]

    def text_of(self, index: int) -> str:
        """A part's text, with the parts within it."""
        return self.text[self.parts[index].start : self.parts[index].end]

    def is_binding(self, part: Part) -> bool:
        binding = self.sentences[part.sentence].binding
        return binding is not None and part.end > binding

    def render(self, kept: Collection[int]) -> str:
        """The description with only these parts."""
        pieces, at = [], 0
        for index, part in enumerate(self.parts):
            if index in kept or part.start < at:
                continue
            pieces.append(self.text[at : part.start])
            at = part.end
        return "".join([*pieces, self.text[at:]]).strip()

    def _sentences(self) -> Iterator[Sentence]:
        masked = self._masked
        # A full stop inside a closing quotation mark ends the sentence too.
        visible = re.sub(r"\.\x02(?=\s+[A-Z])", "\x00.", masked)
        ends = [match.start() for match in _SENTENCE_BREAK.finditer(visible)]
        for start, end in pairwise([0, *ends, len(masked)]):
            if text := masked[start:end].strip():
                unquoted = mask_quotations(self.text[start:end])
                offset = start + len(unquoted) - len(unquoted.lstrip())
                cues = (cue.search(unquoted.strip()) for cue in (EXCLUSION, RESTRICTION))
                binding = min((offset + cue.start() for cue in cues if cue), default=None)
                trigger = TRIGGER.search(masked[offset : binding or end])
                yield Sentence(
                    start, end, bool(trigger) and binding != offset, binding, bool(FOLLOW_ON.match(text))
                )

    def _parts(self, index: int) -> Iterator[Part]:
        sentence, masked = self.sentences[index], self._masked
        yield Part(sentence.start, sentence.end, "sentence", index)
        text = masked[sentence.start : sentence.end]
        if re.search(r"[()（）\"“”]", re.sub(r"[(（]\x00+[)）]", "", text)):
            return  # an unmatched bracket or quotation mark: its structure is unknown
        start, end = sentence.start, sentence.start + len(text.rstrip(".!?。！？"))
        for aside in re.finditer(r"(?<=[\w\x02])(?: \(|（)\x00{3,}[)）]", text):
            if not self._is_lone_name(start + aside.start(), start + aside.end()):
                yield Part(start + aside.start(), start + aside.end(), "aside", index)
        if _ENUMERATED.search(self.text, start, end):
            return  # a deletion would leave a gap in the numbers
        stops = () if text.endswith(".\x02") else tail_starts(masked[start:end], sentence.trigger)
        tails = [start + stop for stop in stops]
        for tail in tails:
            yield Part(tail, end, "tail", index)
        for first, last in pairwise([start, *tails, end]):
            for left, right, rank, length in deletable_items(masked, first + (first != start), last):
                if not self._is_lone_name(left, right):
                    yield Part(left, right, "item", index, rank, length)

    def _is_lone_name(self, start: int, end: int) -> bool:
        """Whether this is little more than a product, format or acronym that is named nowhere else."""
        text = self.text[start:end]
        return len(text.split()) <= 4 and any(self.text.count(name) == 1 for name in _NAME.findall(text))
