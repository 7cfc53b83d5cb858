import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from skillreducer.commands.main import COMMANDS, HIDDEN
from skillreducer.commands.terminal import printable, progress
from tests.team.repos import EXAMPLES, cli, snapshot

PROGRAM = [sys.executable, "-m", "skillreducer"]
NOTES = Path("skills/release-notes")


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "skills")
    monkeypatch.chdir(tmp_path)


def test_compress_check_and_restore():
    before = snapshot()
    assert (cli("compress", "skills", "--check").exit_code, snapshot()) == (1, before)
    result = cli("compress", "skills")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("4 compressed\n") and "\x1b" not in result.stdout
    assert cli("compress", "skills", "--check").exit_code == 0
    assert cli("restore", "skills").stdout == "4 restored\n"
    assert snapshot() == before


def test_the_diff_applies_as_a_patch():
    cli("compress", "skills", "--out", "out")
    subprocess.run(
        ["git", "apply", "-p0"], input=cli("compress", "skills", "--diff").stdout_bytes, check=True
    )
    assert (NOTES / "SKILL.md").read_bytes() == Path("out/release-notes/SKILL.md").read_bytes()


def test_a_budget_out_of_reach_fails_only_the_check():
    result = cli("compress", NOTES, "--budget", "body-tokens=50")
    assert result.exit_code == 0 and "over the limit of 50; in the way: " in result.stderr
    assert cli("compress", NOTES, "--check").exit_code == 0
    assert cli("compress", NOTES, "--check", "--budget", "body-tokens=50").exit_code == 1


def test_fit_takes_the_limits_of_a_harness():
    with (NOTES / "SKILL.md").open("a") as file:
        file.write("\n<!-- skillreducer: keep skill -->\n" + "Always check twice.\n" * 200)
    assert cli("compress", NOTES, "--check", "--fit", "opencode").exit_code == 0
    result = cli("compress", NOTES, "--check", "--fit", "codex")
    assert result.exit_code == 1 and "over the limit of 8,000" in result.stderr


def test_a_dump_gives_the_same_skills_as_its_folder():
    shutil.make_archive("dump", "zip", ".", "skills")
    Path("skillreducer.toml").write_text("stages = ['body']")
    assert cli("compress", "dump.zip", "--check").exit_code == 1
    assert cli("compress", "dump.zip", "--out", "out").exit_code == 0
    cli("compress", "skills")
    [unpacked] = Path("out").rglob("release-notes/SKILL.md")
    assert unpacked.read_bytes() == (NOTES / "SKILL.md").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "does not exist"),
        ("skills --budget body=5", "unknown budget"),
        ("skills --budget body-tokens", "whole number"),
        ("skills --max-cost 1", "no --model"),
        ("dump.zip", "--out"),
        ("dump.zip --diff", "not --diff"),
        ("dump.zip skills --check", "separate runs"),
        ("dump.zip --out out --model exchange:questions", "unpack a dump"),
    ],
)
def test_wrong_usage_is_explained(arguments, message):
    shutil.make_archive("dump", "zip", ".", "skills")
    before = snapshot(".")
    result = cli("compress", *arguments.split())
    assert (result.exit_code, result.stdout, snapshot(".")) == (2, "", before)
    assert message in result.stderr


def test_route_tells_siblings_apart():
    for request, name in (
        ("write the release notes", "release-notes"),
        ("reword my commit message", "commit-messages"),
    ):
        assert json.loads(cli("route", request, "skills", "--json").stdout)["matches"][0]["name"] == name


@pytest.mark.parametrize("command", [*COMMANDS, *HIDDEN])
def test_help_has_an_example(command):
    assert f"  skillreducer {command} " in cli(command, "--help").stdout


def test_help_is_light_and_hides_the_commands_for_machines():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    assert "compress" in done.stdout and "  hook" not in done.stdout
    assert not {"numpy", "anthropic", "openai", "rich"} & set(done.stderr.split())


def test_version():
    assert cli("--version").stdout.split()[-1] == version("skillreducer")


def test_completion():
    words = {
        "_SKILLREDUCER_COMPLETE": "bash_complete",
        "COMP_WORDS": "skillreducer compress --fit co",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(PROGRAM, env=os.environ | words, text=True) == "plain,codex\n"


def test_text_cannot_drive_the_terminal():
    assert printable("a\x1b[2J\u202eb") == "a\\x1b[2J\\u202eb"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_is_one_line_and_leaves_the_skill_whole(monkeypatch):
    before = snapshot()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    try:
        result = cli("compress", NOTES)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (result.exit_code, result.stderr, snapshot()) == (130, "interrupted\n", before)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_no_color_is_obeyed(no_color):
    reader, terminal = os.openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm", "COLORTERM": ""}
    subprocess.run(
        [*PROGRAM, "restore", NOTES], stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True
    )
    shown = os.read(reader, 2**16)
    os.close(reader)
    os.close(terminal)
    assert b"Restoring" in shown
    assert bool(re.search(rb"\x1b\[(3|9)\d[;m]", shown)) != bool(no_color)


def test_settled_skills_are_counted_only_when_the_figures_are_shown(monkeypatch):
    first = json.loads(cli("compress", "skills", "--json").stdout)
    assert (
        json.loads(cli("compress", "skills", "--json").stdout)["totals"]["before"] == first["totals"]["after"]
    )
    assert "description" in cli("compress", NOTES, "--redo", "--explain").stdout
    monkeypatch.setattr("toktok.batch_count", None)
    monkeypatch.setattr("toktok.truncate", None)
    assert cli("compress", "skills").output == "4 unchanged\n"


def test_progress_counts_where_the_total_is_unknown(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(progress((letter for letter in "abc"), "Auditing")) == ["a", "b", "c"]
    assert "3/?" in capsys.readouterr().err
