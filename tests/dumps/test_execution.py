import os
import signal
from functools import partial
from itertools import count, islice

import pytest

from skillreducer.execution import Processes, chunks


def square(number):
    return number * number


def die_at(deadly, number):
    if number in deadly:
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def die_once(flag, number):
    if number == 70 and not flag.exists():
        flag.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number


def refuse(number):
    if number == 50:
        raise ValueError("fifty")
    return number


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("size", [0, 5, 32, 700])
def test_every_item_is_done_once(workers, size):
    assert sorted(Processes(workers).map(square, range(size), str)) == [n * n for n in range(size)]


def test_an_endless_stream_is_read_only_a_little_ahead():
    numbers = count()
    results = Processes(2).map(square, numbers, str)
    assert len(list(islice(results, 2000))) == 2000
    results.close()
    assert next(numbers) < 2300


def test_a_killed_workers_items_are_done_again(tmp_path):
    assert sorted(Processes(2).map(partial(die_once, tmp_path / "died"), range(200), str)) == list(range(200))
    assert (tmp_path / "died").exists()


def test_only_the_deadly_items_are_lost():
    results = list(Processes(2).map(partial(die_at, {0, 150}), range(200), lambda number: f"lost {number}"))
    assert len(results) == 200
    assert set(results) == set(range(200)) - {0, 150} | {"lost 0", "lost 150"}


def test_an_exception_reaches_the_caller():
    with pytest.raises(ValueError, match="fifty"):
        list(Processes(2).map(refuse, range(100), str))


@pytest.mark.parametrize("total", [0, 1, 33, 2_000])
def test_a_job_of_known_size_ends_in_single_items(total):
    parts = list(chunks(range(total), total))
    assert [item for part in parts for item in part] == list(range(total))
    assert all(len(part) == 1 for part in parts[-8:])
    assert len(parts) <= 120 + total / 20
