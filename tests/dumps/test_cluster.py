import os
import signal

import pytest

from skillreducer.audit.run import audit
from skillreducer.cluster import open_executor
from skillreducer.dumps import compress_dumps
from skillreducer.errors import UsageError
from skillreducer.execution import Processes
from tests.dumps.making import long_body, read_tree, skill_text, write_dump


def test_without_an_address_the_work_stays_here():
    executor = open_executor(None, 3)
    assert isinstance(executor, Processes) and executor.workers == 3


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("skillreducer.cluster.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"\.\[cluster\]"):
        open_executor("tcp://scheduler.invalid:8786")


@pytest.fixture(scope="module")
def cluster():
    import dask
    from distributed import LocalCluster

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local,
    ):
        yield local


@pytest.fixture
def dump(tmp_path):
    files = {f"s{n}/SKILL.md": skill_text(f"s{n}", body=long_body(n % 120)) for n in range(150)}
    return write_dump(tmp_path, "parquet", files)


def killing(cluster, killed):
    """A progress hook that kills one of the cluster's workers midway."""

    def progress(results, *_):
        for number, result in enumerate(results):
            if number == 40:
                killed.append(cluster.workers[0].pid)
                os.kill(killed[0], signal.SIGKILL)
            yield result

    cluster.wait_for_workers(2)
    return progress


@pytest.mark.external
def test_an_audit_is_the_same_with_a_worker_killed(cluster, dump):
    killed = []
    report = audit(dump, executor=open_executor(cluster.scheduler_address), progress=killing(cluster, killed))
    assert killed and report.total == 150 and report == audit(dump)


@pytest.mark.external
def test_a_compression_is_the_same_with_a_worker_killed(cluster, dump, tmp_path):
    killed = []
    executor = open_executor(cluster.scheduler_address)
    report = compress_dumps([dump], out=tmp_path / "a", executor=executor, progress=killing(cluster, killed))
    assert killed and report.totals.moved and report == compress_dumps([dump], out=tmp_path / "b")
    assert read_tree(tmp_path / "a") == read_tree(tmp_path / "b")


@pytest.mark.external
def test_only_the_deadly_item_is_lost(cluster):
    def work(number):
        return os._exit(1) if number == 37 else number

    results = list(open_executor(cluster.scheduler_address).map(work, range(50), lambda number: -number))
    assert sorted(results) == [-37, *range(37), *range(38, 50)]


@pytest.mark.external
def test_waiting_for_a_first_worker_is_announced(caplog):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as idle:
        assert list(open_executor(idle.scheduler_address).map(abs, [], abs)) == []
    assert "waiting for a worker" in caplog.text
