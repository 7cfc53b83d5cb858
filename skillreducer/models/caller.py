"""Calls to a provider, with the cache, retries, concurrency limit and spending cap around them."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from threading import BoundedSemaphore, Lock
from typing import TypeVar

import tenacity

from skillreducer.errors import UsageError
from skillreducer.models.cache import Cache, Entry
from skillreducer.models.concurrency import stop_if_abandoned
from skillreducer.models.prices import Price
from skillreducer.models.prompt import as_markdown, digest, question_key
from skillreducer.models.seam import BadReply, ModelError, Overflow, Provider, Question, Reply, TransientError
from skillreducer.models.shapes import MalformedAnswer, Schema, read_answer, schema_of
from skillreducer.models.spending import Spending
from skillreducer.models.usage import Tally, Usage

T = TypeVar("T")

ANSWER_TRIES = 3
CONNECTION_TRIES = 5
FIRST_WAIT = 1.0  # seconds; doubles with each try
LONGEST_WAIT = 60.0
MOST_OUTPUT_TOKENS = 32_000
TEMPLATE_TOKENS = 500  # what a server's chat template may add to a prompt


class Caller:
    def __init__(
        self,
        spec: str,
        connect: Callable[[], Provider],
        cache: Cache,
        spending: Spending,
        price: Price | None,
        concurrency: int,
    ) -> None:
        self.usage = Usage()
        self._spec = spec
        self._connect = connect
        self._provider: Provider | None = None
        self._connecting = Lock()
        self._cache = cache
        self._spending = spending
        self._price = price
        self._slots = BoundedSemaphore(concurrency)
        self._fatal: UsageError | None = None
        self._down = False

    def ask_with_tally(self, question: Question, shape: type[T]) -> tuple[T, Tally]:
        key = digest(self._spec, question_key(question, schema_of(shape)))
        if entry := self._cache.get(key):
            with suppress(MalformedAnswer):
                answer = read_answer(entry.text, shape)
                self.usage.add(question.purpose, Tally(cached_calls=1))
                return answer, entry.tally
        answer, entry = self._ask_afresh(question, shape)
        self._cache.put(key, entry)
        return answer, entry.tally

    def _ask_afresh(self, question: Question, shape: type[T]) -> tuple[T, Entry]:
        tally = Tally()
        asked = question
        for _ in range(ANSWER_TRIES):
            reply = self._call_with_retries(asked, schema_of(shape))
            tally += self._tally(reply)
            if reply.ending == "refused":
                raise BadReply(f"the model refused the {question.purpose} question")
            if reply.ending == "overflowed":
                raise Overflow(f"the {question.purpose} question is too long for the model's context")
            if reply.ending == "truncated":
                fault = f"it was cut off at {reply.output_tokens:,} tokens"
                # Once, and generously: a reasoning model's thinking counts against the limit.
                room = min(max(4 * question.max_tokens, 4096), MOST_OUTPUT_TOKENS)
                if room <= asked.max_tokens:
                    break
                asked = replace(asked, max_tokens=room)
                continue
            try:
                return read_answer(reply.text, shape), Entry(reply.text, tally)
            except MalformedAnswer as error:
                fault = str(error)
                note = f"An earlier answer to this was rejected, because {fault}. Avoid that fault."
                asked = replace(asked, instructions=f"{question.instructions}\n\n{note}")
        raise BadReply(f"no usable answer to the {question.purpose} question in {tally.calls} tries: {fault}")

    def _call_with_retries(self, question: Question, schema: Schema | None) -> Reply:
        # The SDKs' own retries are off: they would bypass the cap, and may wait without limit.
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=self._tried_enough,
            wait=_seconds_to_wait,
            reraise=True,
        )
        try:
            reply = retrying(self._call, question, schema)
        except TransientError as error:
            self._down = True
            raise ModelError(
                f"{error} (gave up after {retrying.statistics['attempt_number']} tries)"
            ) from error
        self._down = False
        return reply

    def _tried_enough(self, state: tenacity.RetryCallState) -> bool:
        # Few tries where each may cost money, or where a dead server would hold up every skill in turn.
        error = _failure(state)
        brief = error.maybe_billed or (self._down and not error.retry_after)
        return state.attempt_number >= (2 if brief else CONNECTION_TRIES)

    def _call(self, question: Question, schema: Schema | None) -> Reply:
        # No token is shorter than a byte, and writing to the prompt cache is the dearest kind of input.
        most_input = len(as_markdown(question, schema).encode()) + TEMPLATE_TOKENS
        worst = self._tally(Reply("", most_input, question.max_tokens, cache_write_tokens=most_input))
        with self._slots, self._spending.reserve(worst) as reservation:
            reservation.charge = Tally()
            stop_if_abandoned()
            if self._fatal:
                raise self._fatal
            try:
                reply = self._connected().generate(question, schema)
            except UsageError as error:
                self._fatal = error
                raise
            except TransientError as error:
                if error.maybe_billed:
                    reservation.charge = worst
                raise
            reservation.charge = self._tally(reply)
            self.usage.add(question.purpose, reservation.charge)
            return reply

    def _connected(self) -> Provider:
        # Not before the first call: an SDK takes longer to import than a rerun from the cache to finish.
        with self._connecting:
            self._provider = self._provider or self._connect()
            return self._provider

    def _tally(self, reply: Reply) -> Tally:
        return Tally.of(reply, self._price(reply) if self._price else None)


def _failure(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    backoff = FIRST_WAIT * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1.25)
    return min(max(backoff, _failure(state).retry_after), LONGEST_WAIT)
