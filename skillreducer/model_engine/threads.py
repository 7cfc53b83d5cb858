"""Skills side by side in threads, since each mostly waits for a model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from skillreducer.errors import SkillError, Waiting
from skillreducer.models.concurrency import DEFAULT_CONCURRENCY, run_each

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Threads:
    limit: int = DEFAULT_CONCURRENCY

    def map(self, function: Callable[[T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        """A thread cannot die alone as a process can, so nothing is ever `lost`."""
        for _, outcome in run_each(function, items, self.limit):
            if isinstance(outcome, SkillError | Waiting):
                raise outcome
            yield outcome
