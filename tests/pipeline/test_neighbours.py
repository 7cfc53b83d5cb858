"""What the files around a skill need of it, and what they may not change."""

import os
import re
import shutil
import sys
from dataclasses import dataclass

import pytest

from skillreducer import batch
from skillreducer.dumps import compress_dumps
from skillreducer.engine import BUILT_IN, MODEL, Proposal
from skillreducer.execution import Processes
from skillreducer.journal import JOURNAL
from skillreducer.options import Budget, Options
from skillreducer.skill.edits import Edit, Span
from skillreducer.skill.files import MAX_FILE_BYTES, RECORD
from skillreducer.skill.inbound import Inbound, anchor_links
from skillreducer.skill.markdown import parse
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import MAX_TEXT_BYTES
from tests.dumps.making import long_body, read_tree, skill_text, write_dump
from tests.pipeline.helpers import (
    DESCRIPTION,
    WORDY,
    Scripted,
    compress,
    compress_one,
    put,
    restore_one,
    snapshot,
)

TARGET = "skills/a/SKILL.md"
FILES = {TARGET: skill_text("a", body=long_body(0)), "skills/b/SKILL.md": skill_text("b")}
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs links")


def anchors(tree):
    return parse((tree / TARGET).read_text()).anchors


def test_unlinked_headings_move(tmp_path):
    batch.compress(put(tmp_path, FILES | {"skills/b/x.md": "[x](../b/SKILL.md#error-e3)"}))
    assert "error-e3" not in anchors(tmp_path)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("skills/b/SKILL.md", skill_text("b", body="See [it](../a/SKILL.md#error-e3).")),
        ("skills/b/references/x.md", "[it]: <../../a/SKILL.md#Error-E3>\r\n"),
        ("skills/b/x.md", b"Caf\xe9: read `../a/SKILL.md#error-e3`"),
        ("skills/b/x.md", "Read ../a/SKILL.md#error-e3."),
        ("skills/a/own.md", b"Caf\xe9, so it cannot be mended: [it](SKILL.md#error-e3)"),
        ("skills/README.MD", '<a href="a/SKILL.md#error%2De3">it</a>'),
        ("skills/a/inner/SKILL.md", skill_text("inner", body="[it](../SKILL.md#error-e3)")),
        ("skills/more/c/SKILL.md", skill_text("c", body="[it](../../a/SKILL.md#error-e3)")),
        (".claude/skills/c/SKILL.md", skill_text("c", body="[it](skills/a/SKILL.md#error-e3)")),
        ("README.md", '[it](./skills/a/SKILL.md#error-e3 "title")'),
        ("docs/deep/guide.md", "[it](/skills/a/SKILL.md#error-e3)"),
    ],
)
def test_a_linked_heading_stays_however_the_skill_is_named(tmp_path, file, text):
    whole, alone = (put(tmp_path / name, FILES | {file: text}) for name in ("whole", "alone"))
    batch.compress(whole)
    (result,) = batch.compress(alone / TARGET, explain=True).skills
    assert result.moved and "error-e3" in anchors(alone)
    assert [each.subject for each in result.decisions if "links to it" in each.reason] == ["Error E3"]
    assert snapshot(whole) == snapshot(alone)


def test_a_link_from_anywhere_in_the_paths_stays_alive(tmp_path):
    batch.compress(put(tmp_path, FILES | {"site/page.md": "[it](../skills/a/SKILL.md#error-e3)"}))
    assert "error-e3" in anchors(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "anchor"),
    [("Error E2", "Error E5", "error-e5-1"), ("If you see E4,", '<a id="here"></a>If you see E4,', "here")],
)
def test_numbered_and_explicit_anchors(tmp_path, old, new, anchor):
    put(tmp_path, {TARGET: FILES[TARGET].replace(old, new), "README.md": f"[it]({TARGET}#{anchor})"})
    assert batch.compress(tmp_path).skills[0].moved
    assert anchor in anchors(tmp_path)


def test_a_dump_keeps_the_links_between_its_skills(tmp_path):
    files = FILES | {"skills/b/x.md": "[it](../a/SKILL.md#error-e3)"}
    compress_dumps([write_dump(tmp_path, "zip", files)], out=tmp_path / "out")
    batch.compress(put(tmp_path / "tree", files))
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "tree")


def test_no_engine_can_drop_a_linked_heading_of_a_reference(tmp_path):
    put(tmp_path, FILES | {"skills/a/own.md": f"# Own\n\n## Kept\n\n{long_body(1)}"})
    before = snapshot(put(tmp_path, {"README.md": "[it](skills/a/own.md#kept)"}))
    result = compress_one(tmp_path / TARGET, Scripted((Edit(Span("own.md", 2, 30), ""),), name=MODEL))
    assert "own.md#kept would break" in result.error
    assert snapshot(tmp_path) == before


@needs_links
@pytest.mark.parametrize(
    "link",
    [
        "project/skills/c/SKILL.md",
        "project/.agents/skills/a/SKILL.md",
        "project/AGENTS.md",
        "home/.claude/skills/a/SKILL.md",
        "home/.config/opencode/skills/a/SKILL.md",
    ],
)
def test_nothing_moves_out_of_a_file_with_a_second_home_outside_the_paths(tmp_path, monkeypatch, link):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    file = put(tmp_path / "project", FILES) / TARGET
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to(file)
    (result,) = batch.compress(file.parent).skills
    assert "linked into another folder" in result.notes[0]
    assert not re.search(r"references/", file.read_text())
    (tmp_path / link).unlink()  # as on another machine
    assert batch.compress(file.parent).skills[0].status == "unchanged"


@needs_links
def test_a_linked_folder_is_no_second_home(tmp_path):
    (put(tmp_path, FILES) / "skills/c").symlink_to("a")
    assert batch.compress(tmp_path / TARGET).skills[0].moved


@dataclass(frozen=True)
class Fickle:
    """Finds something to gain only among certain numbers of rivals."""

    gains_among: tuple[int, ...]
    name: str = BUILT_IN

    def propose(self, job):
        gains = "description" in job.stages and len(job.rivals) in self.gains_among
        return Proposal(DESCRIPTION if gains and job.skill.description == WORDY else None)


@pytest.mark.parametrize("earlier", [(), ("body",)])
@pytest.mark.parametrize(("gains_among", "files"), [((2,), []), ((0, 2), [RECORD]), ((), [])])
def test_a_new_sibling_changes_no_skill_that_had_nothing_to_gain(tmp_path, earlier, gains_among, files):
    folder = put(tmp_path / "a", {"SKILL.md": skill_text("a", WORDY, long_body(0))})
    original = snapshot(folder)
    batch.compress(folder, Options(earlier))
    put(tmp_path / "b", {"SKILL.md": skill_text("b", "Checks ledgers twice.")})
    assert compress_one(folder, Fickle(gains_among)).files == files
    put(tmp_path / "c", {"SKILL.md": skill_text("c", "Checks ledgers thrice.")})
    assert {each.status for each in compress(tmp_path, Fickle(gains_among)).skills} == {"unchanged"}
    shutil.rmtree(tmp_path / "b")
    assert compress_one(folder, Fickle(gains_among)).status == "unchanged"
    restore_one(folder)
    assert snapshot(folder) == original


def test_explaining_changes_nothing_but_the_decisions(tmp_path):
    put(tmp_path, FILES | {TARGET: skill_text("a", WORDY, long_body(0))})
    for options in (Options(), Options(budget=Budget(description_tokens=5, body_tokens=5))):
        plain, explained = (
            batch.compress(tmp_path / TARGET, options, write=False, explain=explain).skills[0]
            for explain in (False, True)
        )
        assert {each.lines is None for each in explained.decisions} == {True, False}
        explained.decisions = []
        assert plain == explained


def test_linked_lines_are_the_anchors_their_headings_and_earlier_namesakes():
    text = '<a id="top"></a>\n\n# A\n\n# B\n\n# a\n\n<a id="in"></a>\n\n# C\n\n# A\n'
    inbound = Inbound(tuple(("SKILL.md", anchor) for anchor in ("top", "in", "c", "gone")))
    assert inbound.linked_lines(Skill("SKILL.md", {"SKILL.md": text.encode()})) == {0, 2, 6, 8, 10}


@dataclass(frozen=True)
class Telling:
    """Notes each skill's rivals."""

    name: str = MODEL

    def propose(self, job):
        return Proposal(notes=[rival.name for rival in job.rivals])


def test_each_of_many_folders_has_its_own_rivals(tmp_path):
    files = {
        f"{shelf}/{name}/SKILL.md": skill_text(f"{name}{shelf}", "Checks ledgers.")
        for shelf in range(40)
        for name in "ab"
    }
    report = batch.compress(put(tmp_path, files), engine=Telling(), executor=Processes(2))
    expected = {f"{own}{shelf}": [f"{other}{shelf}"] for shelf in range(40) for own, other in ("ab", "ba")}
    assert {each.name: each.notes for each in report.skills} == expected


LINK = f"[it]({TARGET}#error-e3)\n"


@needs_links
def test_a_link_to_a_folder_is_not_searched_for_being_named_like_markdown(tmp_path):
    project = put(tmp_path / "project", FILES | {".git/HEAD": ""})
    put(tmp_path / "far", {"page.md": LINK})
    (project / "notes.md").symlink_to("../far")
    batch.compress(project / TARGET)
    assert "error-e3" not in anchors(project)


@needs_links
@pytest.mark.parametrize("end", ["x.md", "docs", "skills/c/SKILL.md", "skills/a/x.md"])
def test_an_endless_chain_of_links_stops_no_skill(tmp_path, end):
    put(tmp_path, FILES | {"README.md": f"[it]({end}#x)", "chain/0": "", "skills/c/other": ""})
    for number in range(sys.getrecursionlimit()):
        (tmp_path / f"chain/{number + 1}").symlink_to(str(number))
    (tmp_path / end).symlink_to(tmp_path / f"chain/{sys.getrecursionlimit()}")
    report = batch.compress(tmp_path / "skills")
    assert report.exit_code() == 0 and report.skills[0].moved


@needs_links
def test_no_pipe_is_opened(tmp_path):
    put(tmp_path, FILES | {"out/other": ""})
    for path in ("x.md", "skills/a/x.md", f"out/{JOURNAL}"):
        os.mkfifo(tmp_path / path)
    assert batch.compress(tmp_path / "skills", out=tmp_path / "out").skills[0].moved


@pytest.mark.parametrize("early", [True, False])
def test_only_the_start_of_a_huge_file_is_searched(tmp_path, early):
    with put(tmp_path, FILES).joinpath("README.md").open("wb") as stream:
        stream.seek(0 if early else MAX_TEXT_BYTES)
        stream.write(LINK.encode())
        stream.truncate(2 * MAX_FILE_BYTES)
    batch.compress(tmp_path)
    assert ("error-e3" in anchors(tmp_path)) == early


def test_the_places_that_a_link_may_mean_do_not_grow_with_depth():
    assert len(anchor_links("d/" * 1_000 + "x.md", b"(a/b.md#c)")) == 20
    assert anchor_links("x.md", b"a/" * 100 + b"b.md#c") == []
