"""Rebuild the shipped weights from the labels in corpus/labels.

    python scripts/train.py TREE...              write skillreducer/weights
    python scripts/train.py TREE... --validate   cross-validate the body settings by author instead

TREE holds the skills of corpus/labels/manifest.jsonl. Needs the `train` extra.
"""

import argparse
import json
from pathlib import Path

import train_body
import train_description
from body_measures import measures, tally
from fitting import save
from labelled import FOLDS, ROOT, TRAINING, Labelled, fold, load
from minilm import MiniLM

from skillreducer.body.classifier import Classifier
from skillreducer.body.moving import divide
from skillreducer.body.planning import Caution
from skillreducer.body.sections import split_sections
from skillreducer.engine import Job
from skillreducer.options import STAGES, Options
from skillreducer.skill.tokens import DEFAULT_TOKENIZER

WEIGHTS = ROOT / "skillreducer" / "weights"


def train(bodies: list[Labelled], descriptions: list[Labelled]) -> None:
    texts = sorted({item.skill.description or "" for item in (*bodies, *descriptions)})
    weights = train_description.term_weights(texts)
    # First, because the valuer's features are measured in these weights.
    (WEIGHTS / "terms.json").write_bytes(
        json.dumps(weights, ensure_ascii=False, separators=(",", ":")).encode()
    )
    embed = MiniLM()
    examples = [train_description.example(item, embed) for item in descriptions]
    embed.save()
    save(WEIGHTS / "description.npz", train_description.train(examples))
    save(WEIGHTS / "body.npz", train_body.train([train_body.example(item) for item in bodies]))


def validate(bodies: list[Labelled]) -> None:
    examples = [train_body.example(item) for item in bodies]
    cases = []
    for number in range(FOLDS):
        classify = Classifier(train_body.train([each for each in examples if fold(each.group) != number]))
        cases += [
            (item, split_sections(item.skill.document, DEFAULT_TOKENIZER), classify(each.evidence))
            for item, each in zip(bodies, examples, strict=True)
            if fold(each.group) == number
        ]
    for caution in (Caution(risk=2000), Caution(), Caution(risk=500), Caution(loss=3, risk=500)):
        figures = measures(
            tally(item, divide(Job(item.skill, Options(), STAGES), sections, needs, caution).edits)
            for item, sections, needs in cases
        )
        print(caution, ", ".join(f"{name} {value:.1%}" for name, value in figures.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    labelled = load(TRAINING, "bodies", arguments.trees)
    if arguments.validate:
        validate(labelled)
    else:
        train(labelled, load(TRAINING, "descriptions", arguments.trees))
