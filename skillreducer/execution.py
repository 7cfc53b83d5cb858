"""Where independent pieces of work run."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

DIED = "the process working on it died twice (out of memory, or a crash)"

# Fewer items than this finish before a pool of processes has started.
_WORTH_A_POOL = 32
_LARGEST_CHUNK = 32


class Executor(Protocol):
    def map(self, function: Callable[[T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        """Yield each item's result, in any order, reading only a little ahead. Everything can be pickled.

        A dead worker's items are done again. For one that kills a worker on its own, `lost` gives the result.
        """


def no_blas_threads() -> None:
    """Or loading numpy leaves a thread spinning on every core. Child processes inherit this."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def chunks(items: Iterable[T], total: int | None = None) -> Iterator[list[T]]:
    """Large, so that sending costs little; but small near either end, so that the work is shared evenly."""
    stream, taken = iter(items), 0
    while True:
        margin = taken if total is None else min(taken, total - taken)
        if not (chunk := list(islice(stream, min(_LARGEST_CHUNK, 1 + margin // 16)))):
            return
        taken += len(chunk)
        yield chunk


class Processes:
    """This machine's cores."""

    def __init__(self, workers: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        self.workers = workers or cores or 1

    def map(self, function: Callable[[T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        stream = iter(items)
        head = list(islice(stream, _WORTH_A_POOL))
        if self.workers == 1 or len(head) < _WORTH_A_POOL:
            yield from map(function, chain(head, stream))
            return
        pool = _Pool(function, self.workers)
        try:
            yield from pool.run(chunks(chain(head, stream), len(items) if isinstance(items, Sized) else None))
        finally:
            pool.close()
        yield from map(lost, pool.deadly)


class _Pool(Generic[T, R]):
    """A pipe to each worker. Shared queues cannot tell whose work was lost, and can hang on a kill."""

    def __init__(self, function: Callable[[T], R], size: int) -> None:
        self.function, self.size = function, size
        self.processes: dict[Connection, Any] = {}
        self.busy: dict[Connection, tuple[list[T], bool]] = {}  # the chunk, and whether it is a second try
        self.suspects: deque[T] = deque()
        self.deadly: list[T] = []

    def run(self, work: Iterator[list[T]]) -> Iterator[R]:
        from multiprocessing.connection import wait

        upcoming = next(work, None)
        results: list[R] = []
        while True:
            while len(self.busy) < self.size and (self.suspects or upcoming):
                if self.suspects:
                    self._send([self.suspects.popleft()], again=True)
                elif upcoming:
                    self._send(upcoming, again=False)
                    upcoming = next(work, None)
            yield from results
            if not self.busy:
                return
            ready = wait(list(self.busy))
            results = [result for pipe in list(self.busy) if pipe in ready for result in self._receive(pipe)]

    def _send(self, chunk: list[T], again: bool) -> None:
        pipe = next((pipe for pipe in self.processes if pipe not in self.busy), None) or self._start()
        self.busy[pipe] = chunk, again
        with suppress(ConnectionError):  # the death shows on receiving
            pipe.send(chunk)

    def _start(self) -> "Connection":
        from multiprocessing import Pipe, Process

        ours, theirs = Pipe()
        process = Process(target=_serve, args=(self.function, theirs), daemon=True)
        process.start()
        theirs.close()
        self.processes[ours] = process
        return ours

    def _receive(self, pipe: "Connection") -> list[R]:
        chunk, again = self.busy.pop(pipe)
        try:
            reply: list[R] | Exception = pipe.recv()
        except (EOFError, OSError):
            self._stop(pipe)
            (self.deadly if again else self.suspects).extend(chunk)
            return []
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _stop(self, *pipes: "Connection") -> None:
        processes = [self.processes.pop(pipe) for pipe in pipes]
        for process in processes:
            process.terminate()
        for process, pipe in zip(processes, pipes, strict=True):
            process.join()
            pipe.close()

    def close(self) -> None:
        self._stop(*self.processes)


def _serve(function: Callable[[T], R], pipe: "Connection") -> None:
    gc.freeze()  # or collecting would touch, and so copy, all the memory shared with the parent
    no_blas_threads()
    _follow_parent()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while True:
            chunk = pipe.recv()
            try:
                pipe.send([function(item) for item in chunk])
            except Exception as error:
                from traceback import format_exc

                error.add_note(format_exc())
                pipe.send(error)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not go on writing after it has been killed."""
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # When the parent calls a halt, a write under way gets to clear up after itself.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=watch, daemon=True).start()
