"""How often a run needs each section, and what kind of text it is."""

from functools import cache, reduce

import numpy as np
from msgspec import Struct

from skillreducer.body.features import BAGS, Evidence, gather, in_context
from skillreducer.body.sections import Section
from skillreducer.learned import Arrays, Forest, WordScores, shipped
from skillreducer.skill.record import original_description
from skillreducer.skill.skill import Skill

KINDS = ("rule", "example", "template", "background", "trigger", "redundant")
# The share of runs that need text labelled "sometimes" and "rarely".
SOMETIMES, RARELY = 0.3, 0.05


class Need(Struct, frozen=True):
    always: float  # the chance that most runs need it
    rarely: float  # the chance that hardly any does
    kind: str

    @property
    def sometimes(self) -> float:
        return 1 - self.always - self.rarely

    @property
    def share(self) -> float:
        """The share of runs expected to need it."""
        return self.always + SOMETIMES * self.sometimes + RARELY * self.rarely


class Classifier:
    """Word scores for each section feed two forests that also see the sections around it."""

    def __init__(self, arrays: Arrays) -> None:
        self._words = [WordScores(arrays, bag) for bag in BAGS]
        self._kind_bias = arrays["kind_bias"]
        self._always, self._rarely = Forest(arrays, "always"), Forest(arrays, "rarely")

    def __call__(self, evidence: Evidence) -> list[Need]:
        scores = [score(evidence.bags[bag]) for bag, score in zip(BAGS, self._words, strict=True)]
        rows = in_context(evidence, scores)
        always = self._always(rows)
        rarely = self._rarely(rows) * (1 - always)
        kinds = (reduce(np.add, scores)[:, 2:] + self._kind_bias).argmax(axis=1)
        return list(map(Need, always.tolist(), rarely.tolist(), (KINDS[kind] for kind in kinds.tolist())))


@cache
def _shipped_classifier() -> Classifier:
    return Classifier(shipped("body"))


def classify(skill: Skill, sections: list[Section]) -> list[Need]:
    return _shipped_classifier()(gather(skill, sections, original_description(skill) or ""))
