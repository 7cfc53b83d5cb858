"""What the classifier sees of each section: its words, its make-up and its place in the document."""

import re
from collections import Counter
from functools import reduce
from itertools import chain
from math import log1p

import numpy as np
from msgspec import Struct

from skillreducer.body.sections import UNTITLED, Section
from skillreducer.description.terms import STOP_WORDS, word_set, words
from skillreducer.learned import Floats
from skillreducer.skill.skill import Skill

BAGS = ("title", "ancestors", "opening", "text")

_BLOCK_KINDS = {"paragraph": 0, "code": 1, "list": 2, "steps": 3, "table": 4}
_NUMBERED = re.compile(r"\W*(?:(step|phase|stage|步骤|第|ステップ|단계)|\d)", re.I)
_MARKS = ("`", "**", "http", "- [ ]", "❌", "{", "[", "?", ".md")
_RULE_WORDS = frozenset({"must", "never", "always", "not", "don", "avoid", "required", "should", "before"})
_PROSE_FENCES = frozenset({"", "markdown", "md", "text", "txt"})
_SHELL_FENCES = frozenset({"bash", "sh", "shell", "console", "powershell"})


class Evidence(Struct):
    bags: dict[str, list[set[str]]]
    shape: Floats
    parents: list[int]  # a root is its own parent
    tokens: Floats


def gather(skill: Skill, sections: list[Section], description: str) -> Evidence:
    titles = [_title_words(section) for section in sections]
    texts = [word_set(section.text[:6000]) for section in sections]
    parents = [index if section.parent is None else section.parent for index, section in enumerate(sections)]
    ancestors: list[set[str]] = []
    for section in sections:
        parent = section.parent
        if parent is None or sections[parent].level == 1:
            ancestors.append({"^"})
        else:
            ancestors.append((titles[parent] | ancestors[parent]) - {"^"})
    openings = [word_set(section.text.partition("\n")[2].lstrip()[:90]) for section in sections]
    bags = dict(zip(BAGS, (titles, ancestors, openings, texts), strict=True))
    tokens = np.array([section.tokens for section in sections], float)
    shape = np.hstack([_make_up(skill, sections, texts), _place(skill, sections, bags, description)])
    shares = shape[:, : len(_BLOCK_KINDS) + 2]
    whole = tokens @ shares / max(tokens.sum(), 1)
    return Evidence(bags, np.hstack([shape, whole.round(6)[None].repeat(len(sections), 0)]), parents, tokens)


def _title_words(section: Section) -> set[str]:
    found = ["0" if word.isdigit() else word for word in words(section.title[:120])]
    pairs = map(" ".join, zip(["^", *found], [*found, "$"], strict=True))
    return {*found, *pairs}


def _make_up(skill: Skill, sections: list[Section], texts: list[set[str]]) -> Floats:
    document = skill.document
    rows = []
    for section, text in zip(sections, texts, strict=True):
        shares = [0.0] * (len(_BLOCK_KINDS) + 2)
        lines = section.end - section.start
        for block in map(document.blocks.__getitem__, section.blocks):
            share = (block.end - block.start) / lines
            if block.kind in _BLOCK_KINDS:
                shares[_BLOCK_KINDS[block.kind]] += share
            if block.kind == "code":
                language = document.lines[block.start].strip("`~ \t\r\n").lower()
                shares[-2] += share * (language in _PROSE_FENCES)
                shares[-1] += share * (language in _SHELL_FENCES)
        size = section.tokens + 1
        marks = [section.text.count(mark) / size for mark in _MARKS]
        rows.append([*shares, *marks, log1p(size), size / lines, len(section.runs), len(text & _RULE_WORDS)])
    return np.array(rows)


def _place(
    skill: Skill, sections: list[Section], bags: dict[str, list[set[str]]], description: str
) -> Floats:
    total = sum(section.tokens for section in sections) + 1
    family = Counter(section.parent for section in sections)
    subtree = [section.tokens for section in sections]
    for index, section in reversed(list(enumerate(sections))):
        if section.parent is not None:
            subtree[section.parent] += subtree[index]
    described, named = word_set(description) - STOP_WORDS, word_set(skill.name)
    topics = [(title & text) - STOP_WORDS for title, text in zip(bags["title"], bags["text"], strict=True)]
    spread = Counter(chain.from_iterable(map(set().union(*topics).intersection, bags["text"])))
    born: Counter[int | None] = Counter()
    numbered = [_NUMBERED.match(section.title) for section in sections]
    numbering = [0 if not match else 2 if match[1] else 1 for match in numbered]
    step_share = numbering.count(2) / len(sections)
    rows, offset = [], 0
    depths: list[int] = []
    for index, section in enumerate(sections):
        parent, topic, text = section.parent, topics[index], bags["text"][index]
        depths.append(0 if parent is None else depths[parent] + (sections[parent].level > 1))
        mentions = [spread[word] for word in topic] or [0]
        before = bags["text"][index - 1] if index else set()
        common = len(text & before)
        rows.append(
            [
                section.level,
                section.level == UNTITLED,
                depths[index],
                offset / total,
                log1p(offset),
                log1p(total),
                index,
                len(sections) - index,
                len(sections),
                family[parent],
                born[parent],
                family[parent] - born[parent],
                family[index],
                log1p(subtree[index]),
                subtree[index] / total,
                1 if parent is None else subtree[parent] / total,
                numbering[index],
                0 if parent is None else numbering[parent],
                step_share,
                len(topic),
                len(topic & described) / (len(topic) or 1),
                len(topic & named),
                len(text & described) / (len(described) or 1),
                len(text & named) / (len(named) or 1),
                min(mentions) / len(sections),
                max(mentions) / len(sections),
                common / (len(text) + len(before) - common or 1),
                section.title.isascii(),
                section.title.isupper(),
            ]
        )
        born[parent] += 1
        offset += section.tokens
    return np.array(rows, float)


def in_context(evidence: Evidence, scores: list[Floats]) -> Floats:
    """Each section's shape and word scores, beside those of its neighbours, its family and the whole."""
    own = reduce(np.add, scores)[:, :2]
    parents = np.array(evidence.parents)
    weights = np.sqrt(evidence.tokens + 1)[:, None]
    size = len(own)
    weighted = own * weights
    family = np.zeros((size, 3))
    np.add.at(family, parents, np.hstack([weighted, weights]))
    children = family[:, :2] / np.maximum(family[:, 2:], 1)
    running = weighted.cumsum(axis=0) / weights.cumsum(axis=0)
    near = [own.take(np.arange(step, size + step), axis=0, mode="clip") for step in (-2, -1, 1, 2)]
    whole = running[-1:].repeat(size, 0)
    around = [
        own[parents],
        children,
        children[parents],
        children[parents[parents]],
        running,
        whole,
        own - whole,
    ]
    return np.hstack([evidence.shape, *scores, own, *near, *around, scores[0][parents, :2]]).round(5)
