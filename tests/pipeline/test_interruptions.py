"""A skill is never torn."""

import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from skillreducer.skill import locks
from tests.pipeline.faults import OPERATIONS
from tests.pipeline.helpers import Mover, compress_one, edit, put, restore_one, snapshot

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and flock")


def interrupted(operation, fault, start, scratch):
    command = [sys.executable, "-m", "tests.pipeline.faults", operation, fault, start, scratch]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    return sorted(scratch.glob("*/*"), key=lambda folder: int(folder.parent.name))


def assert_working(files):
    texts = {path: content.decode() for path, content in files.items() if path.endswith(".md")}
    for path, text in texts.items():
        for target in re.findall(r"\]\((references/[^)#]+)", text):
            assert target in files, f"{path} points to the missing {target}"
    reachable = "".join(
        text for path, text in texts.items() if path == "SKILL.md" or path in texts["SKILL.md"]
    )
    assert reachable.count("who kept it") == 24


@pytest.mark.parametrize("fault", ["kill", "full", "stays-full"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_fault_at_any_call_tears_nothing(tmp_path, operation, fault):
    start = put(tmp_path / "ledger")
    original = snapshot(start)
    if operation != "compress":
        compress_one(start)
    old = snapshot(start)
    OPERATIONS[operation](put(tmp_path / "undisturbed", old))
    new = snapshot(tmp_path / "undisturbed")
    folders = interrupted(operation, fault, start, tmp_path / "runs")
    assert len(folders) > 20
    for folder in folders:
        state = snapshot(folder)
        files = {path: content for path, content in state.items() if content and ".tmp" not in path}
        for path, content in files.items():
            assert content in (old.get(path), new.get(path), original.get(path))
        assert_working(files)
        if fault == "full" and operation == "compress":
            assert state in (old, new)
        if fault == "kill":
            assert compress_one(folder, write=False).error is None
            assert snapshot(folder) == state
        assert OPERATIONS[operation](folder).error is None
        assert snapshot(folder) == new


def test_after_a_kill_an_edit_survives_and_restore_works(tmp_path):
    put(tmp_path / "ledger")
    for folder in interrupted("compress", "kill", tmp_path / "ledger", tmp_path / "runs"):
        edit(folder / "SKILL.md", "a total", "a sum")
        assert restore_one(folder).error is None
        assert b"a sum" in (folder / "SKILL.md").read_bytes()
        assert_working(snapshot(folder))
        assert not list(folder.glob(".skillreducer*"))


@pytest.mark.parametrize("path", ["SKILL.md", "guide.md", "references/history.md"])
def test_a_file_written_during_a_run_is_never_overwritten(tmp_path, path):
    class Interrupted(Mover):
        def propose(self, job):
            proposal = super().propose(job)
            put(tmp_path, {path: "The author's."})
            return proposal

    before = snapshot(put(tmp_path))
    assert path in compress_one(tmp_path, Interrupted()).error
    assert snapshot(tmp_path) == before | {path: b"The author's."}


def test_two_runs_at_once_end_like_one(tmp_path):
    compress_one(put(tmp_path / "alone"))
    folder, statuses = put(tmp_path / "contested"), []
    runs = [threading.Thread(target=lambda: statuses.append(compress_one(folder).status)) for _ in range(4)]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert sorted(statuses) == ["changed", "unchanged", "unchanged", "unchanged"]
    assert snapshot(folder) == snapshot(tmp_path / "alone")


def test_a_run_gives_up_on_a_skill_that_another_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_SECONDS", 0)
    with locks.locked(put(tmp_path)):
        assert "another run" in compress_one(tmp_path).error


def test_ctrl_c_rolls_back(tmp_path, monkeypatch):
    before, replace = snapshot(put(tmp_path)), os.replace

    def interrupt(source, target):
        if Path(target).name == "SKILL.md":
            raise KeyboardInterrupt
        replace(source, target)

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        compress_one(tmp_path)
    assert snapshot(tmp_path) == before
