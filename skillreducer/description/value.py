"""A learned score for each part of a description: the chance that it earns its tokens."""

import re
from collections import Counter
from functools import cache
from math import log1p

import numpy as np
from msgspec import Struct

from skillreducer.description.clauses import Clauses
from skillreducer.description.terms import mass, terms, weights, words
from skillreducer.learned import Arrays, Floats, Forest, WordScores, shipped
from skillreducer.skill.skill import Skill

_KINDS = ("sentence", "aside", "tail", "item")
_IDENTIFIER = re.compile(r"(?<=\w )[A-Z]|[a-z][A-Z]|[A-Z]{2}|\w[._/]\w|\d")


class Evidence(Struct):
    texts: list[str]  # each part's own text
    terms: list[frozenset[str]]
    bags: list[set[str]]
    shape: Floats
    parents: list[int]  # a sentence is its own parent


def gather(skill: Skill, clauses: Clauses) -> Evidence:
    texts = [" ".join(clauses.text[start:end] for start, end in own) for own in clauses.own_ranges()]
    own_terms = [terms(text) for text in texts]
    named = terms(skill.name)
    headed = terms(" ".join(heading.title for heading in skill.document.headings[:60]))
    uses = Counter(term for each in own_terms for term in each)
    whole = mass(set(uses)) or 1.0
    triggers = [index for index, sentence in enumerate(clauses.sentences) if sentence.trigger]
    parents = [index if parent is None else parent for index, parent in enumerate(clauses.parents)]
    said = set(named)
    rows, bags = [], []
    for part, text, own, parent in zip(clauses.parts, texts, own_terms, parents, strict=True):
        sentence = clauses.sentences[part.sentence]
        spoken = words(text)
        bags.append({*spoken, f"{part.kind}^{' '.join(spoken[:1])}", f"^{' '.join(spoken[:2])}"})
        size, worth = len(spoken) + 1, mass(own) or 1.0
        fresh = mass(own - said)
        unique = mass({term for term in own - named if uses[term] == 1})
        rows.append(
            [
                _KINDS.index(part.kind),
                _KINDS.index(clauses.parts[parent].kind),
                part.sentence,
                len(clauses.sentences) - part.sentence,
                sentence.trigger,
                sum(index < part.sentence for index in triggers),
                len(triggers),
                clauses.is_binding(part),
                part.start / len(clauses.text),
                log1p(part.start),
                log1p(len(clauses.text)),
                part.end - part.start,
                sentence.end - sentence.start,
                part.rank,
                part.of,
                size,
                fresh,
                fresh / size,
                fresh / worth,
                unique / size,
                unique / worth,
                unique / whole,
                worth / (len(own) or 1),
                max(weights(own), default=0),
                mass(own & named) / worth,
                mass(own & headed) / worth,
                len(_IDENTIFIER.findall(text)) / size,
                any(mark in text for mark in "\"'“「"),
                text.isascii(),
                clauses.text.isascii(),
            ]
        )
        said |= own
    return Evidence(texts, own_terms, bags, np.array(rows, float), parents)


def in_context(evidence: Evidence, scores: Floats) -> Floats:
    return np.hstack([evidence.shape, scores, scores[evidence.parents]]).round(5)


class Valuer:
    def __init__(self, arrays: Arrays) -> None:
        self._words, self._forest = WordScores(arrays, "words"), Forest(arrays, "value")

    def __call__(self, evidence: Evidence) -> list[float]:
        values: list[float] = self._forest(in_context(evidence, self._words(evidence.bags))).tolist()
        return values


@cache
def shipped_valuer() -> Valuer:
    return Valuer(shipped("description"))
