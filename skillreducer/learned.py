"""Running the shipped models. They are plain arrays, so loading one runs no code."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Arrays = Mapping[str, NDArray[Any]]

# Weights are stored as whole multiples of this. Integer sums are the same on every machine and in any order.
QUANTUM = 1 / 1024


@cache
def shipped(name: str) -> Arrays:
    with np.load(Path(__file__).parent / "weights" / f"{name}.npz", allow_pickle=False) as arrays:
        return dict(arrays)


class WordScores:
    """A linear model over sets of words, with several outputs."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        words = arrays[f"{name}.words"].tobytes().decode().split("\n")
        weights = np.ascontiguousarray(arrays[f"{name}.weights"], np.int16)
        # Each word's weights as bytes: joining these is the quickest way from words to an array.
        self._unknown, *known = weights.view(f"V{weights[0].nbytes}").ravel().tolist()
        self._rows = dict(zip(words, known, strict=True))
        self._outputs = weights.shape[1]

    def __call__(self, bags: Sequence[set[str]]) -> Floats:
        sizes = np.array([len(bag) for bag in bags])
        # One more row, for a last bag that is empty to start at.
        rows = b"".join(map(self._rows.get, chain(*bags, [""]), repeat(self._unknown)))
        weights = np.frombuffer(rows, np.int16).reshape(-1, self._outputs).astype(np.int64)
        sums = np.add.reduceat(weights, sizes.cumsum() - sizes)
        scaled: Floats = sums * (QUANTUM * (sizes > 0) / np.sqrt(np.maximum(sizes, 1)))[:, None]
        return scaled


class Forest:
    """Boosted trees, each stored complete and level by level, giving a probability."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        features, thresholds, leaves = (
            arrays[f"{name}.{part}"] for part in ("features", "thresholds", "leaves")
        )
        # With one level of all the trees side by side, node n's children are 2n and 2n + 1 of the next.
        levels = [slice(2**depth, 2 ** (depth + 1)) for depth in range(leaves.shape[1].bit_length() - 1)]
        self._levels = [(features[:, at].ravel().astype(np.intp), thresholds[:, at].ravel()) for at in levels]
        self._leaves = leaves.ravel()
        self._roots = np.arange(len(leaves))

    def __call__(self, rows: Floats) -> Floats:
        values = rows.astype(np.float32).ravel()
        starts = np.arange(0, values.size, rows.shape[1])[:, None]
        nodes = self._roots
        for features, thresholds in self._levels:
            # No index is out of range, and wrapping is quicker than checking.
            tested = values.take(features.take(nodes, mode="wrap") + starts, mode="wrap")
            nodes = 2 * nodes + (tested > thresholds.take(nodes, mode="wrap"))
        scores = self._leaves[nodes].sum(axis=1, dtype=np.int64)
        # Rounded, so that no decision hangs on a machine's last bit.
        chances: Floats = (1 / (1 + np.exp(-QUANTUM * scores))).round(4)
        return chances
