"""Intervals and tests. Seeded, so the same results always give the same figures."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

import msgspec
import numpy as np
from numpy.typing import NDArray

DRAWS = 2000
MIN_SKILLS = 5  # fewer clusters than this give a bootstrap too few distinct samples
MIN_VALUES = 8


class Estimate(msgspec.Struct, frozen=True):
    """A value, with its 95% interval where there is enough data for one."""

    value: float
    low: float | None = None
    high: float | None = None

    def above(self, bound: float) -> bool:
        return self.low is not None and self.low > bound

    def below(self, bound: float) -> bool:
        return self.high is not None and self.high < bound


def ratio(tops: Sequence[float], bottoms: Sequence[float], skills: Sequence[str]) -> Estimate | None:
    """sum(tops) / sum(bottoms), resampling whole skills, since one skill's tasks rise and fall together.

    With too few skills the values themselves are resampled, and the interval speaks for these tasks only.
    """
    if sum(bottoms) <= 0:
        return None
    value = _rounded(sum(tops) / sum(bottoms))
    if len(set(skills)) >= MIN_SKILLS:
        clusters = np.unique(skills, return_inverse=True)[1]
    elif len(tops) >= MIN_VALUES:
        clusters = np.arange(len(tops))
    else:
        return Estimate(value)
    top, bottom = np.bincount(clusters, tops), np.bincount(clusters, bottoms)
    draws = _draws(len(top))
    drawn_top, drawn_bottom = np.einsum("dc,c", draws, top), np.einsum("dc,c", draws, bottom)
    if (drawn_bottom <= 0).mean() > 0.025:
        return Estimate(value)
    tail = _tail(len(top))
    low, high = np.quantile(drawn_top[drawn_bottom > 0] / drawn_bottom[drawn_bottom > 0], [tail, 1 - tail])
    return Estimate(value, _rounded(low), _rounded(high))


@lru_cache(maxsize=8)
def _draws(clusters: int) -> NDArray[np.float64]:
    """How often each resample takes each cluster."""
    picks = np.random.default_rng(0).integers(clusters, size=(DRAWS, clusters))
    cells = picks + clusters * np.arange(DRAWS)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(picks.shape).astype(float)


def _tail(clusters: int) -> float:
    """2.5%, made smaller by as much as a plain percentile interval is too narrow on few clusters."""
    freedom = clusters - 1
    student = 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3  # series for t at 97.5%
    return NormalDist().cdf(-student * (clusters / freedom) ** 0.5)


def mean(values: Sequence[float], skills: Sequence[str]) -> Estimate | None:
    return ratio(values, [1.0] * len(values), skills)


Marks = Sequence[Sequence[bool]]  # runs by assertions


def chance_of_loss(tasks: Sequence[tuple[Marks, Marks]]) -> float:
    """How often shuffling each task's runs between (original, changed) loses as much: a p-value.

    Loss is the sum of squared drops in each assertion's pass rate. So one rule that is always lost counts
    for more than scattered slips, and a gain elsewhere does not hide it.
    """
    generator = np.random.default_rng(0)
    losses = np.zeros(DRAWS + 1)
    for before, after in tasks:
        marks = np.array([*before, *after], dtype=float)
        orders = np.tile(np.arange(len(marks)), (DRAWS + 1, 1))
        orders[1:] = generator.permuted(orders[1:], axis=1)  # row 0 stays as observed
        drops = marks[orders[:, : len(before)]].mean(axis=1) - marks[orders[:, len(before) :]].mean(axis=1)
        losses += (drops.clip(min=0) ** 2).sum(axis=1)
    return float((losses >= losses[0] - 1e-9).mean())


def _rounded(value: float) -> float:
    # Also keeps rounding error from passing for a difference from zero.
    return round(float(value), 6) + 0.0
