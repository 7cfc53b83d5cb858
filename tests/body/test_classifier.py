from pathlib import Path

import numpy as np

from skillreducer.body.classifier import classify
from skillreducer.body.sections import split_sections
from skillreducer.learned import QUANTUM, Forest, WordScores
from skillreducer.skill.skill import Skill

CASE = Path(__file__).parents[1] / "cases/lowercase-filename/skills/expense-review/skill.md"


def needs_of(content):
    skill = Skill("SKILL.md", {"SKILL.md": content})
    sections = split_sections(skill.document, "cl100k_base")
    needs = classify(skill, sections)
    return {section.title: need for section, need in zip(sections, needs, strict=True)}


def test_the_shipped_model_tells_core_from_supplement():
    needs = needs_of(CASE.read_bytes())
    assert min(needs["Rules"].always, needs["Workflow"].always) > 0.8
    assert max(needs["The receipt has faded"].always, needs["Further reading"].always) < 0.3


def test_line_endings_and_a_byte_order_mark_change_no_score():
    content = CASE.read_bytes()
    assert needs_of(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")) == needs_of(content)


def test_a_forest_follows_each_tree_to_its_leaf():
    arrays = {
        "f.features": np.array([[0, 0, 1, 1]], np.int16),
        "f.thresholds": np.array([[0, 0.5, 10, 20]], np.float32),
        "f.leaves": (np.array([[-2, -1, 1, 2]]) / QUANTUM).astype(np.int16),
    }
    rows = np.array([[0, 5], [0, 15], [1, 15], [1, 25]], float)
    assert Forest(arrays, "f")(rows).tolist() == [0.1192, 0.2689, 0.7311, 0.8808]


def test_word_scores_ignore_unknown_words_and_empty_bags():
    arrays = {
        "w.words": np.frombuffer(b"a\nb", np.uint8),
        "w.weights": np.array([[0], [1024], [3072]], np.int16),
    }
    scores = WordScores(arrays, "w")([set(), {"b"}, set(), {"a", "b", "x", "y"}, set()])
    assert scores[:, 0].tolist() == [0, 3, 0, 2, 0]
