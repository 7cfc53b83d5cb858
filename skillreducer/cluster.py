"""The executor seam on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import Any, TypeVar

from skillreducer.errors import UsageError
from skillreducer.execution import Executor, Processes, chunks

T = TypeVar("T")
R = TypeVar("R")

_CHUNKS_PER_THREAD = 4
_CONNECT_SECONDS = 10


def open_executor(address: str | None, workers: int | None = None) -> Executor:
    """The Dask scheduler at the address, or without one, this machine's cores. Neither needs closing."""
    return Cluster(address) if address else Processes(workers)


class Cluster:
    def __init__(self, address: str) -> None:
        if not find_spec("distributed"):
            raise UsageError('a cluster needs Dask: run pip install ".[cluster]" in a clone')
        self.address = address

    def map(self, function: Callable[[T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        import logging  # slow, and every `compress` imports this file

        suspects: list[T] = []
        deadly: list[T] = []
        with self._connect() as client:
            threads = sum(client.nthreads().values())
            if not threads:  # not an error, as some clusters start workers only when there is work
                logging.getLogger(__name__).warning("note: waiting for a worker to join %s", self.address)
            window = _CHUNKS_PER_THREAD * max(2, threads)
            yield from _run(client, function, chunks(items), window, suspects)
            # Dask blames all that a dead worker held, so each suspect gets a turn with nothing beside it.
            yield from _run(client, function, ([item] for item in suspects), 1, deadly)
        yield from map(lost, deadly)

    def _connect(self) -> Any:
        from distributed import Client

        try:
            return Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {self.address}: {error}") from error


def _run(
    client: Any, function: Callable[[T], R], work: Iterator[list[T]], window: int, killers: list[T]
) -> Iterator[R]:
    from distributed import KilledWorker, as_completed

    sent: dict[Any, list[T]] = {}
    finished = as_completed(loop=client.loop)
    while True:
        for chunk in islice(work, window - len(sent)):
            # In a partial, so that Dask does not search the items for its own keys.
            future = client.submit(partial(_each, function, chunk), pure=False)
            sent[future] = chunk
            finished.add(future)
        if not sent:
            return
        future = next(finished)
        chunk = sent.pop(future)
        try:
            yield from future.result()
        except KilledWorker:
            killers += chunk


def _each(function: Callable[[T], R], chunk: list[T]) -> list[R]:
    return [function(item) for item in chunk]
