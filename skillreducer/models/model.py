"""Opening a model from its SPEC."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeVar
from weakref import WeakValueDictionary

from skillreducer.errors import UsageError
from skillreducer.models.cache import Cache
from skillreducer.models.caller import Caller
from skillreducer.models.command import CommandProvider
from skillreducer.models.concurrency import DEFAULT_CONCURRENCY, stop_if_abandoned
from skillreducer.models.endpoint import Endpoint, find_endpoint
from skillreducer.models.exchange import Exchange
from skillreducer.models.prices import Price, listed_price
from skillreducer.models.prompt import sendable
from skillreducer.models.seam import Provider, Question
from skillreducer.models.spending import Spending
from skillreducer.models.usage import Tally

__all__ = ["Model", "Spending", "open_model"]

T = TypeVar("T")


class Model:
    """An Asker that threads can share. `usage` counts what this run spent."""

    def __init__(self, spec: str, source: Caller | Exchange, price: Price | None = None) -> None:
        self.spec = spec
        self.price = price
        self.usage = source.usage
        self._source = source
        self._lock = Lock()
        self._turns: WeakValueDictionary[Question, Lock] = WeakValueDictionary()

    @property
    def pending(self) -> list[Path]:
        """The request files that this run left waiting for an answer."""
        return sorted(self._waiting())

    @property
    def rejected(self) -> list[str]:
        """Each answer file that could not be used, with the cause. Its request is pending again."""
        return sorted(filter(None, self._waiting().values()))

    def _waiting(self) -> dict[Path, str]:
        return self._source.pending.copy() if isinstance(self._source, Exchange) else {}

    def ask(self, question: Question, shape: type[T]) -> T:
        return self.ask_with_tally(question, shape)[0]

    def ask_with_tally(self, question: Question, shape: type[T]) -> tuple[T, Tally]:
        stop_if_abandoned()
        question = replace(question, material=sendable(question.material))
        # Threads with the same question take turns, so that it is paid for once and has one answer.
        with self._lock:
            turn = self._turns.setdefault(question, Lock())
        with turn:
            return self._source.ask_with_tally(question, shape)


def open_model(
    spec: str,
    *,
    spending: Spending | None = None,
    cache_dir: Path | None = None,
    price: Price | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
) -> Model:
    """Check a SPEC and get its model ready. Nothing is sent until the first question."""
    spending = spending or Spending()
    kind, _, target = spec.partition(":")
    if kind not in ("anthropic", "openai", "cmd", "exchange") or not target.strip():
        raise UsageError(
            f"{spec!r} names no model; use anthropic:MODEL, openai:MODEL, openai:MODEL@URL, "
            "cmd:COMMAND or exchange:DIR"
        )
    if endpoint := find_endpoint(spec):
        spec = endpoint.spec
        if not price and not endpoint.local:
            price = listed_price(endpoint.model, endpoint.url)
    if spending.max_dollars is not None and price is None:
        raise UsageError(
            f"no price is known for {spec}, so a cap in dollars cannot be kept; "
            "give --price INPUT,OUTPUT or cap tokens with --max-tokens"
        )
    if kind == "exchange":
        return Model(spec, Exchange(Path(target).expanduser()), price)
    connect: Callable[[], Provider]
    if endpoint:
        identity, connect = spec, partial(_connect, endpoint)
    else:
        command = CommandProvider(target)
        identity, connect = command.identity, lambda: command
    return Model(spec, Caller(identity, connect, Cache(cache_dir), spending, price, concurrency), price)


def _connect(endpoint: Endpoint) -> Provider:
    # Each SDK is slow to import, so only the one in use is loaded.
    if endpoint.api == "anthropic":
        from skillreducer.models.anthropic_api import AnthropicProvider

        return AnthropicProvider(endpoint)
    from skillreducer.models.openai_api import OpenAIProvider

    return OpenAIProvider(endpoint)
