"""Paths that cannot be read or written, full disks, and two runs at once."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillreducer.commands.outputs import save_outputs
from skillreducer.skill.locks import locked
from tests.evaluation.world import reply, write_skill
from tests.models.servers import FakeOpenAI
from tests.team.repos import EXAMPLES, cli, snapshot

PROGRAM = [sys.executable, "-m", "skillreducer"]
EVALUATE = ("evaluate", "skills", "--model", "exchange:questions")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and /proc")


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "skills")
    monkeypatch.chdir(tmp_path)


def fill_disk(file):
    Path(file).write_text("half")
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("command", [("audit", "skills", "--sarif"), (*EVALUATE, "--scores")])
@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("skills/release-notes/SKILL.md", "could overwrite a skill"),
        ("./page", "named for two outputs"),
        ("gone/a", "there is no folder gone"),
        ("skills/release-notes/SKILL.md/a", "Not a directory"),
        pytest.param("/sys/a", "cannot write /sys/a", marks=linux_only),  # closed even to root
    ],
)
def test_a_bad_output_is_refused_before_any_work(command, file, cause):
    before = snapshot(".")
    result = cli(*command, file, "--html", "page")
    assert (result.exit_code, result.stdout, snapshot(".")) == (2, "", before)
    assert cause in result.stderr


def test_a_full_disk_keeps_the_old_report_and_the_others_are_written(monkeypatch):
    Path("a.html").write_text("old")
    monkeypatch.setattr("skillreducer.audit.page.write_html", lambda _, file: fill_disk(file))
    result = cli("audit", "skills", "--sample", 0, "--html", "a.html", "--table", "a.csv")
    assert (result.exit_code, result.stderr) == (3, "error: cannot write a.html: No space left on device\n")
    assert Path("a.html").read_text() == "old" and "release-notes" in Path("a.csv").read_text("utf-8")
    assert sorted(map(str, Path().iterdir())) == ["a.csv", "a.html", "skills"]


@linux_only
def test_paid_results_outlive_a_file_that_cannot_be_written(tmp_path):
    skill = write_skill(tmp_path / "paid")
    with FakeOpenAI(lambda call: reply(call.material)) as server:
        command = ("evaluate", skill, "--model", server.spec, "--tasks", 1, "--repeats", 1, "--no-triggers")
        result = cli(*command, "--scores", "/dev/full", "--html", "a.html")
        assert result.exit_code == 3 and "cannot write /dev/full" in result.stderr
        assert "original" in result.stdout and "original" in Path("a.html").read_text("utf-8")
        calls = len(server.calls)
        assert (cli(*command, "--scores", "a.json").exit_code, len(server.calls)) == (0, calls)


@linux_only
def test_a_report_keeps_its_link_and_mode():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    assert save_outputs({Path("link"): lambda file: file.write_text("new")})
    assert (Path("real").read_text(), Path("real").stat().st_mode & 0o777) == ("new", 0o600)


@linux_only
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_full_disk_under_stdout(options):
    with Path("/dev/full").open("w") as full:
        command = [*PROGRAM, "restore", "skills", *options]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (3, "error: No space left on device\n")


def test_a_name_that_stdout_cannot_encode():
    Path("SKILL.md").write_text("---\nname: 发布\ndescription: Drafts release notes.\n---\nGo.\n", "utf-8")
    command = [*PROGRAM, "route", "release notes", "SKILL.md"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 0 and done.stdout.startswith(rb"\u53d1\u5e03, by a margin")


def test_a_missing_path_does_not_start_the_scanner(monkeypatch):
    monkeypatch.setattr("skillreducer.commands.audit.Thread", None)
    result = cli("audit", "gone")
    assert (result.exit_code, result.stderr) == (2, "error: gone does not exist\n")


def test_an_unreadable_path_is_not_called_missing(monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        result = cli("restore", "skills")
    assert (result.exit_code, result.stderr) == (2, "error: skills cannot be read: Permission denied\n")


def test_routing_among_no_skills_says_so():
    Path("empty").mkdir()
    assert cli("route", "anything", "empty").stderr == "note: no skills found\n"


def test_a_read_only_skill_is_not_told_to_restore_with_out(monkeypatch):
    cli("compress", "skills/release-notes")
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "is read-only; make it writable" in cli("restore", "skills").stderr


def test_a_full_disk_leaves_an_earlier_copy_whole(monkeypatch):
    cli("compress", "skills", "--out", "out")
    before = snapshot("out")
    monkeypatch.setattr(shutil, "copy2", lambda _, target: fill_disk(target))
    assert (cli("compress", "skills", "--out", "out").exit_code, snapshot("out")) == (3, before)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no lock")
@pytest.mark.parametrize("source", ["skills", "skills.zip"])
def test_two_runs_do_not_share_an_output_folder(source, monkeypatch):
    shutil.make_archive("skills", "zip", "skills")
    monkeypatch.setattr("skillreducer.skill.locks.LOCK_SECONDS", 0)
    Path("out").mkdir()
    with locked(Path("out")):
        result = cli("compress", source, "--out", "out")
    assert (result.exit_code, snapshot("out")) == (3, {})
    assert "another run is working on" in result.stderr


@pytest.mark.parametrize("source", ["skills", "skills.zip"])
def test_a_huge_skill_is_refused_by_its_own_limit(source):
    os.truncate("skills/release-notes/SKILL.md", 17 * 2**20)
    shutil.make_archive("skills", "zip", "skills")
    assert "SKILL.md is larger than the limit of 2 MB" in cli("compress", source, "--check").stderr


@pytest.mark.parametrize("command", [("compress", "skills", "--check"), (*EVALUATE, "--tasks", 0)])
def test_unusable_trigger_evals_are_named(command):
    cases = '[{"query": "notes", "should_trigger": "yes"}, {"query": "changelog", "should_trigger": true}]'
    Path("skills/release-notes/evals/triggers.json").write_text(cases)
    assert "1 of the trigger evals in evals/triggers.json were not used" in cli(*command).stderr
