"""Fitting word scores and forests, and storing them as the arrays that skillreducer.learned runs."""

import io
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from labelled import fold
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from skillreducer.learned import QUANTUM, Floats

Bags = Sequence[set[str]]


def vocabulary(bags: Bags, groups: Sequence[str], least: int) -> list[str]:
    """Words that at least so many authors use, so that no one author's text is memorised."""
    by_group = defaultdict(set)
    for bag, group in zip(bags, groups, strict=True):
        by_group[group] |= bag
    authors = Counter(word for used in by_group.values() for word in used)
    return sorted(word for word, count in authors.items() if count >= least)


def matrix(bags: Bags, words: list[str]) -> sparse.csr_matrix:
    columns = {word: index for index, word in enumerate(words)}
    hits = [sorted(columns[word] for word in bag if word in columns) for bag in bags]
    values = np.repeat([max(len(bag), 1) ** -0.5 for bag in bags], [len(row) for row in hits])
    ends = np.cumsum([0, *map(len, hits)])
    return sparse.csr_matrix(
        (values, [column for row in hits for column in row], ends), (len(bags), len(words))
    )


def held_back(groups: Sequence[str]) -> Iterator[Any]:
    """For each fold of authors, a mask of its rows."""
    folds = np.array([fold(group) for group in groups])
    return (folds == number for number in np.unique(folds))


def fit_linear(rows: Any, targets: Any, weights: Floats, strength: float) -> tuple[Floats, float]:
    model = LogisticRegression(C=strength, solver="liblinear", dual=True, tol=0.01, random_state=0)
    model.fit(rows, targets, sample_weight=weights / weights.mean())
    return model.coef_[0], model.intercept_[0]


def word_arrays(name: str, words: list[str], weights: Floats) -> dict[str, Any]:
    table = np.vstack([np.zeros(weights.shape[1]), weights]) / QUANTUM
    return {
        f"{name}.words": np.frombuffer("\n".join(words).encode(), np.uint8),
        f"{name}.weights": table.round().clip(-32767, 32767).astype(np.int16),
    }


def fit_forest(
    name: str, rows: Floats, targets: Floats, weights: Floats, trees: int, depth: int, rate: float, leaf: int
) -> dict[str, Any]:
    settings = {
        "objective": "cross_entropy",
        "learning_rate": rate,
        "max_depth": depth,
        "num_leaves": 2**depth,
        "min_data_in_leaf": leaf,
        "feature_fraction": 0.3,
        "lambda_l2": 30,
        "max_bin": 63,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    data = lightgbm.Dataset(rows.astype(np.float32), targets, weight=weights / weights.mean())
    fitted = lightgbm.train(settings, data, trees).dump_model()["tree_info"]
    shape = (len(fitted), 2**depth)
    features, thresholds, leaves = np.zeros(shape, np.int16), np.zeros(shape, np.float32), np.zeros(shape)

    def fill(tree: int, node: dict[str, Any], at: int) -> None:
        if at >= 2**depth:
            leaves[tree, at - 2**depth] = node["leaf_value"]
            return
        if "split_feature" in node:
            features[tree, at], thresholds[tree, at] = node["split_feature"], node["threshold"]
        fill(tree, node.get("left_child", node), 2 * at)
        fill(tree, node.get("right_child", node), 2 * at + 1)

    for index, tree in enumerate(fitted):
        fill(index, tree["tree_structure"], 1)
    return {
        f"{name}.features": features,
        f"{name}.thresholds": thresholds,
        f"{name}.leaves": (leaves / QUANTUM).round().astype(np.int16),
    }


def save(file: Path, arrays: dict[str, Any]) -> None:
    """An .npz with no dates in it, so that the same weights give the same bytes."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in sorted(arrays.items()):
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)
