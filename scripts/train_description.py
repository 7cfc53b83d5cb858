"""Training the term weights and the clause valuer. Run it through train.py."""

from collections import Counter
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from fitting import fit_forest, fit_linear, held_back, matrix, vocabulary, word_arrays
from labelled import Labelled
from minilm import MiniLM

from skillreducer.description.clauses import Clauses
from skillreducer.description.terms import RARE_WEIGHT, terms
from skillreducer.description.value import Evidence, gather, in_context
from skillreducer.learned import Floats
from skillreducer.skill.tokens import count_each

# The target blends a part's pull on hard requests with whether a strong model kept it.
PULL_SHARE = 0.7
USUAL_PULL, PULL_SPREAD = 0.0002, 0.0005


def term_weights(descriptions: list[str]) -> dict[str, float]:
    """Inverse document frequency, in eighths. Terms too rare to list get RARE_WEIGHT."""
    uses = Counter(term for description in descriptions for term in terms(description))
    return {
        term: min(RARE_WEIGHT, round(8 * log(len(descriptions) / count + 0.5)) / 8)
        for term, count in sorted(uses.items())
        if count >= 3
    }


@dataclass
class Example:
    evidence: Evidence
    kept: Floats  # per part, from 0 to 1: how well it earns its tokens
    group: str


def example(item: Labelled, embed: MiniLM) -> Example:
    clauses = Clauses(item.skill.description or "")
    letters = np.array([character.isalnum() for character in clauses.text])
    marked = np.zeros(len(letters), bool)
    for start, end in item.labels["kept"]:
        marked[start:end] = True
    kept = [
        sum((letters & marked)[start:end].sum() for start, end in own)
        / max(1, sum(letters[start:end].sum() for start, end in own))
        for own in clauses.own_ranges()
    ]
    target = PULL_SHARE * pull(item, clauses, embed) + (1 - PULL_SHARE) * np.array(kept)
    return Example(gather(item.skill, clauses), target, item.group)


def pull(item: Labelled, clauses: Clauses, embed: MiniLM) -> Floats:
    """Per part, from 0 to 1: how much nearer each of its tokens draws the skill's hard requests."""
    every = set(range(len(clauses.parts)))
    versions = [clauses.text, *(clauses.render(every - {index}) for index in sorted(every))]
    nearness = (
        embed([f"{item.skill.name}: {text}" for text in versions]) @ embed(item.labels["requests"]).T
    ).mean(1)
    tokens = np.array(count_each(map(clauses.text_of, sorted(every))))
    return 1 / (1 + np.exp(-((nearness[0] - nearness[1:]) / (tokens + 2) - USUAL_PULL) / PULL_SPREAD))


def train(examples: list[Example]) -> dict[str, Any]:
    groups = [each.group for each in examples for _ in each.kept]
    kept = np.concatenate([each.kept for each in examples])
    bags = [bag for each in examples for bag in each.evidence.bags]
    weights = np.sqrt([len(bag) for bag in bags])
    words = vocabulary(bags, groups, 3)
    rows = matrix(bags, words)

    def fit(chosen: Any) -> Floats:
        return fit_linear(rows[chosen], kept[chosen] > 0.5, weights[chosen], 1.0)[0][:, None]

    scores = np.zeros((len(kept), 1))
    for held in held_back(groups):
        scores[held] = rows[held] @ fit(~held)
    pieces = np.split(scores, np.cumsum([len(each.kept) for each in examples])[:-1])
    stacked = np.vstack(
        [in_context(each.evidence, piece) for each, piece in zip(examples, pieces, strict=True)]
    )
    return word_arrays("words", words, fit(slice(None))) | fit_forest(
        "value", stacked, kept, weights, 150, 4, 0.05, 25
    )
