"""Training the section classifier. Run it through train.py."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from fitting import fit_forest, fit_linear, held_back, matrix, vocabulary, word_arrays
from labelled import Labelled
from scipy import sparse

from skillreducer.body.classifier import KINDS
from skillreducer.body.features import BAGS, Evidence, gather, in_context
from skillreducer.body.sections import split_sections
from skillreducer.learned import Floats
from skillreducer.skill.tokens import DEFAULT_TOKENIZER

LEAST_AUTHORS = {"title": 3, "ancestors": 4, "opening": 5, "text": 6}
SCALES = {"title": 1.5, "ancestors": 1.0, "opening": 0.6, "text": 1.7}
CLASSES = ("always", "rarely", *KINDS)


@dataclass
class Example:
    evidence: Evidence
    shares: Floats  # per section, the share of its text in each of CLASSES
    group: str


def example(item: Labelled) -> Example:
    document = item.skill.document
    sections = split_sections(document, DEFAULT_TOKENIZER)
    marks = np.zeros((len(document.lines) + 1, len(CLASSES) + 1))
    for first, last, need, kind in item.labels["ranges"]:
        marks[first - 1 : last] = [name in (need, kind) for name in CLASSES] + [True]
    marks[:-1] *= np.array([len(line.strip()) for line in document.lines])[:, None]
    sums = np.array([marks[section.start : section.end].sum(axis=0) for section in sections])
    evidence = gather(item.skill, sections, item.skill.description or "")
    return Example(evidence, sums[:, :-1] / np.maximum(sums[:, -1:], 1), item.group)


def train(examples: list[Example]) -> dict[str, Any]:
    """The model's arrays. The forests learn from word scores that were fitted on other authors' skills."""
    groups = [each.group for each in examples for _ in each.shares]
    shares = np.vstack([each.shares for each in examples])
    weights = np.concatenate([np.minimum(each.evidence.tokens, 600) ** 0.7 for each in examples])
    bags = {bag: [words for each in examples for words in each.evidence.bags[bag]] for bag in BAGS}
    words = {bag: vocabulary(bags[bag], groups, LEAST_AUTHORS[bag]) for bag in BAGS}
    parts = [matrix(bags[bag], words[bag]) * SCALES[bag] for bag in BAGS]
    rows = sparse.hstack(parts, format="csr")
    cuts = np.cumsum([part.shape[1] for part in parts])[:-1]

    def fit(chosen: Any) -> tuple[list[Floats], Floats]:
        fitted = [fit_linear(rows[chosen], target[chosen] > 0.5, weights[chosen], 0.4) for target in shares.T]
        return np.split(np.array([each for each, _ in fitted]).T, cuts), np.array(
            [bias for _, bias in fitted]
        )

    scores = [np.zeros(shares.shape) for _ in BAGS]
    for held in held_back(groups):
        for score, part, table in zip(scores, parts, fit(~held)[0], strict=True):
            score[held] = part[held] @ table
    ends = np.cumsum([len(each.shares) for each in examples])
    stacked = np.vstack(
        [
            in_context(each.evidence, [score[end - len(each.shares) : end] for score in scores])
            for each, end in zip(examples, ends, strict=True)
        ]
    )
    tables, biases = fit(slice(None))
    arrays = {"kind_bias": biases[2:].round(3), **forests(stacked, shares, weights)}
    for bag, table in zip(BAGS, tables, strict=True):
        arrays |= word_arrays(bag, words[bag], table * SCALES[bag])
    return arrays


def forests(rows: Floats, shares: Floats, weights: Floats) -> dict[str, Any]:
    always, rarely = shares[:, 0], shares[:, 1]
    rest = always < 0.5
    among_rest = np.minimum(rarely[rest] / (1 - always[rest]), 1)
    return fit_forest("always", rows, always, weights, 300, 6, 0.04, 60) | fit_forest(
        "rarely", rows[rest], among_rest, weights[rest], 100, 5, 0.08, 60
    )
