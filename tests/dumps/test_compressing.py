import os
import signal
import subprocess
import sys

import pytest

from skillreducer import batch
from skillreducer.builtin import BuiltInEngine
from skillreducer.dumps import compress_dumps
from skillreducer.errors import UsageError
from skillreducer.execution import Processes
from skillreducer.options import Options
from skillreducer.skill.inbound import Link
from tests.dumps.making import KINDS, long_body, read_tree, skill_text, write_dump, write_rows, write_tree


def skills(count):
    return {f"pack/s{n}/SKILL.md": skill_text(f"s{n}", body=long_body(n)) for n in range(count)}


class Counting(BuiltInEngine):
    def __init__(self):
        self.names = []

    def propose(self, job):
        self.names.append(job.skill.name)
        return super().propose(job)


class Deadly(BuiltInEngine):
    def propose(self, job):
        if job.skill.name == "s7":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().propose(job)


@pytest.mark.parametrize("kind", KINDS)
def test_a_dump_compresses_as_its_folder_does(tmp_path, kind):
    files = skills(3) | {"pack/s0/notes.txt": "Notes", "pack/bad/SKILL.md": "---\nname: never closed\n"}
    batch.compress(write_tree(tmp_path / "tree", files), out=tmp_path / "expected")
    report = compress_dumps([write_dump(tmp_path, kind, files)], out=tmp_path / "out")
    assert sorted(result.status for result in report.skills) == ["changed"] * 3 + ["failed"]
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "expected")
    batch.restore(tmp_path / "out")
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "tree")


def test_a_dump_is_never_changed_in_place(tmp_path):
    dump = write_dump(tmp_path, "zip", skills(1))
    with pytest.raises(UsageError, match="--out"):
        compress_dumps([dump])
    assert compress_dumps([dump], write=False).exit_code(check=True) == 1
    assert list(tmp_path.iterdir()) == [dump]


def test_rows_stay_inside_the_output_and_apart(tmp_path):
    paths = ["../../a/SKILL.md", "/a/SKILL.md", "A", None]
    rows = [{"path": path, "name": "../x", "content": f"Text {n}"} for n, path in enumerate(paths)]
    compress_dumps([write_rows(tmp_path / "rows.jsonl", rows)], out=tmp_path / "deep/out")
    assert read_tree(tmp_path / "deep") == {
        "out/a/SKILL.md": b"Text 0",
        "out/copy-2/a/SKILL.md": b"Text 1",
        "out/copy-3/A/SKILL.md": b"Text 2",
        "out/row-4/SKILL.md": b"Text 3",
    }


def test_a_link_in_the_output_is_not_written_through(tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/pack").symlink_to(tmp_path / "elsewhere")
    (result,) = compress_dumps([write_dump(tmp_path, "zip", skills(1))], out=tmp_path / "out").skills
    assert "through a link" in result.error and not list((tmp_path / "elsewhere").iterdir())


def test_a_later_run_clears_what_an_earlier_one_made(tmp_path):
    dump = write_dump(tmp_path, "zip", skills(1))
    compress_dumps([dump], out=tmp_path / "out")
    assert len(read_tree(tmp_path / "out")) > 1
    compress_dumps([dump], Options(stages=("description",)), out=tmp_path / "out")
    assert list(read_tree(tmp_path / "out")) == ["pack/s0/SKILL.md"]


KILLED_AFTER_FOUR = """
import os, sys
from skillreducer import compress
from skillreducer.dumps import compress_dumps
def progress(results, total):
    for number, result in enumerate(results, 1):
        if number == 4:
            os.kill(os.getpid(), 9)
        yield result
run = compress if os.path.isdir(sys.argv[1]) else compress_dumps
run([sys.argv[1]], out=sys.argv[2], progress=progress)
"""


def test_a_killed_run_goes_on_where_it_stopped(tmp_path):
    dump = write_dump(tmp_path, "jsonl", skills(6))
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_FOUR, dump, tmp_path / "out"]).returncode == -9
    engine = Counting()
    resumed = compress_dumps([dump], out=tmp_path / "out", engine=engine)
    assert engine.names == ["s4", "s5"]
    assert resumed == compress_dumps([dump], out=tmp_path / "expected")
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "expected")


def test_a_killed_copy_of_folders_goes_on_but_redoes_what_has_changed(tmp_path):
    tree, out = write_tree(tmp_path / "tree", skills(6)), tmp_path / "out"
    assert subprocess.run([sys.executable, "-c", KILLED_AFTER_FOUR, tree, out]).returncode == -9
    write_tree(tree, {"pack/s1/notes.txt": "New"})
    (out / "pack/s2/.skillreducer.json").write_text("Damaged")
    engine = Counting()
    resumed = batch.compress(tree, out=out, engine=engine)
    assert engine.names == ["s1", "s2", "s4", "s5"]
    assert resumed == batch.compress(tree, out=tmp_path / "expected")
    assert read_tree(out) == read_tree(tmp_path / "expected")


class Faulty(BuiltInEngine):
    def propose(self, job):
        return 1 / 0 if job.skill.name == "s1" else super().propose(job)


def test_an_unexpected_error_in_one_skill_spares_the_others(tmp_path):
    report = compress_dumps([write_dump(tmp_path, "zip", skills(3))], out=tmp_path / "out", engine=Faulty())
    assert [result.status for result in report.skills] == ["changed", "failed", "changed"]
    assert "ZeroDivisionError" in report.skills[1].error
    assert (tmp_path / "out/pack/s1/SKILL.md").read_text() == skills(3)["pack/s1/SKILL.md"]


def test_a_skill_that_kills_its_worker_fails_alone(tmp_path):
    files = {f"s{n}/SKILL.md": skill_text(f"s{n}") for n in range(40)}
    dump = write_dump(tmp_path, "zip", files)
    report = compress_dumps([dump], out=tmp_path / "out", engine=Deadly(), executor=Processes(2))
    assert [result.name for result in report.skills if result.error] == ["s7"]
    assert set(read_tree(tmp_path / "out")) == set(files)


def test_a_skill_full_of_links_is_searched_only_so_far(tmp_path, monkeypatch):
    searched = []

    def anchor_links(file, content):
        searched.append(file)
        return [Link(file, "x.md", "x")] * 5_000

    monkeypatch.setattr("skillreducer.dumps.compressing.anchor_links", anchor_links)
    files = {"a/SKILL.md": skill_text("a")} | {f"a/{number}.md": "x" for number in range(50)}
    report = compress_dumps([write_dump(tmp_path, "zip", files)], write=False, executor=Processes(1))
    assert (report.exit_code(), len(searched)) == (0, 5)
