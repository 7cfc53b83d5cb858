"""Labels hold only hashes and ranges; this joins them to the skills' text, wherever that was scraped to."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from skillreducer.skill.find import find_skills
from skillreducer.skill.skill import Skill, read_skill

ROOT = Path(__file__).resolve().parent.parent
TRAINING = ROOT / "corpus" / "labels"
HELD_OUT = ROOT / "heldout"
FOLDS = 5


@dataclass
class Labelled:
    file: Path
    skill: Skill
    group: str  # the repository's owner; no group is on both sides of any split
    labels: dict[str, Any]


def rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


@cache
def by_hash(trees: tuple[Path, ...]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for tree in reversed(trees):  # the first tree wins
        files |= {hashlib.sha256(file.read_bytes()).hexdigest(): file for file in find_skills([tree]).skills}
    return files


def load(split: Path, name: str, trees: list[Path]) -> list[Labelled]:
    """The skills of `split/name.jsonl`. Stops if any is missing, as figures would not be comparable."""
    files = by_hash(tuple(trees))
    groups = {row["sha256"]: row["group"] for row in rows(split / "manifest.jsonl")}
    labels = rows(split / f"{name}.jsonl")
    if missing := sum(row["sha256"] not in files for row in labels):
        raise SystemExit(f"{missing} skills of {split / 'manifest.jsonl'} are not under the given paths")
    return [
        Labelled(files[row["sha256"]], read_skill(files[row["sha256"]]), groups[row["sha256"]], row)
        for row in labels
    ]


def fold(group: str) -> int:
    return hashlib.sha256(group.lower().encode()).digest()[1] % FOLDS
