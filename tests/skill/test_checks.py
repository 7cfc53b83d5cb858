"""Each check before writing can fail."""

import pytest

from skillreducer.errors import SkillError
from skillreducer.skill import candidate
from skillreducer.skill.candidate import build
from skillreducer.skill.checks import CheckFailed, check_edits, check_front_matter
from skillreducer.skill.edits import Edit, Span
from skillreducer.skill.skill import Skill
from tests.pipeline.helpers import WORDY, Scripted, compress_one, put, snapshot

HEAD = "---\nname: a\ndescription: Old.\n---\n"


def skill(body, head=HEAD):
    return Skill("SKILL.md", {"SKILL.md": (head + body).encode(), "own.md": b"Own.", "a.dot": b""}, "a")


def lines(start, end):
    return Span("SKILL.md", start + 4, end + 4)


def move(start, end, stub="See [more](more.md)."):
    return Edit(lines(start, end), to="more.md", stub=stub)


@pytest.mark.parametrize(
    ("body", "edits", "problem"),
    [
        ("```\na\nb\n```\n", [move(2, 4)], "cut through line 7"),
        ("| a |\n|---|\n| b |\n", [move(2, 3)], "cut through line 7"),
        ("Text.\n\nMore.\n", [Edit(lines(0, 1), "```sh\nopen")], "fence would be left open"),
        ("<a>\n\nText.\n\n</a>\n", [move(2, 5)], "<a> tags would be split"),
        ("<a>\n\nText.\n\n</a>\n", [Edit(lines(2, 5), "Short.")], "<a> tags would be split"),
        ("<!-- gen:start -->\n\nText.\n\n<!-- gen:end -->\n", [move(0, 3)], "<region> tags"),
        ("[up](#top)\n\n# Top\n", [Edit(lines(2, 3), "Other.")], "link to #top would break"),
        ("Text.\n", [move(0, 1, "See [it](wrong.md).")], "link to wrong.md would break"),
        ("See [it].\n\n[it]: own.md\n", [move(2, 3)], "would lose its definition"),
        ("Keep.\n\nRun $ARGUMENTS.\n", [move(2, 3)], r"placeholder \$ARGUMENTS"),
        ("Keep.\n\nNow: !`date`\n", [Edit(lines(2, 3), "")], "placeholder !`date`"),
        ("Keep.\n\nSee @a.dot.\n", [move(2, 3)], "placeholder @a.dot"),
        ("Text.\n", [Edit(lines(-2, 1), "")], "reach into the front matter"),
        ("A.\n\nB.\n", [Edit(lines(0, 3), ""), Edit(lines(2, 3), "")], "overlap"),
        ("Text.\n", [Edit(lines(0, 1), to="own.md")], "already taken"),
        ("Text.\n", [Edit(lines(0, 1), to="../out.md")], "not a Markdown file of this skill"),
        ("Text.\n", [Edit(lines(0, 1), to="run.sh")], "not a Markdown file of this skill"),
    ],
)
def test_bad_edits_are_refused(body, edits, problem):
    with pytest.raises(SkillError, match=problem):
        build(skill(body), None, edits)


def test_a_whole_tag_pair_may_be_reworded_away():
    assert build(skill("<a>\n\nText.\n\n</a>\n"), None, [Edit(lines(0, 5), "Text.")]).skill.body == "Text.\n"


def test_a_line_lost_on_the_way_is_noticed():
    before, edits = skill("A.\n\nB.\nC.\n"), [move(2, 4)]
    good = build(before, None, edits)
    with pytest.raises(CheckFailed, match="would not give back SKILL"):
        check_edits(before, good.skill.changed({"more.md": b"B.\n"}), edits, good.steps)


@pytest.mark.parametrize(
    ("head", "problem"),
    [
        ("---\nname: a\ndescription: Other.\n---\n", "read back"),
        ("---\nname: b\ndescription: New.\n---\n", "other front matter"),
        ("---\nname: a\n[\ndescription: New.\n---\n", "valid YAML"),
    ],
)
def test_damage_to_the_front_matter_is_noticed(head, problem):
    with pytest.raises(CheckFailed, match=problem):
        check_front_matter(skill(""), skill("", head), "New.")


def test_a_description_that_would_not_come_back_is_noticed(monkeypatch):
    monkeypatch.setattr(candidate, "scalar_source", lambda value, *_: f" {value} # more")
    with pytest.raises(CheckFailed, match="give back the description"):
        build(skill(""), "New.", [])


def test_a_description_that_others_refer_to_is_not_edited():
    with pytest.raises(CheckFailed, match="one plain YAML value"):
        build(skill("", "---\ndescription: &d Old.\nsummary: *d\n---\n"), "New.", [])


@pytest.mark.parametrize("engine", [Scripted((Edit(lines(0, 1), "# The ledger"),)), Scripted((), WORDY * 2)])
def test_a_result_that_is_not_smaller_leaves_the_skill_as_it_was(tmp_path, engine):
    before = snapshot(put(tmp_path))
    assert "would not be smaller" in compress_one(tmp_path, engine).error
    assert snapshot(tmp_path) == before


def test_anchors_follow_their_own_heading_among_duplicates():
    body = "[1](#a) [2](#a-1) [3](#a-2)\n\n# A\n\n# A\n\n[1](#a) [2](#a-1)\n\n# A\n"
    result = build(skill(body), None, [move(4, 7)]).skill
    assert result.body.startswith("[1](#a) [2](more.md#a) [3](#a-1)\n")
    assert result.files["more.md"] == b"# A\n\n[1](SKILL.md#a) [2](#a)\n"


def test_a_pointer_does_not_run_into_its_neighbours():
    result = build(skill("Text.\n```\ncode\n```\n---\n"), None, [move(1, 4)]).skill
    assert [block.kind for block in result.document.blocks] == ["paragraph", "paragraph", "rule"]


def test_text_that_leaves_without_a_pointer_does_not_join_its_neighbours():
    result = build(skill("Text.\n```\ncode\n```\n---\n"), None, [Edit(lines(1, 4), to="more.md")]).skill
    assert result.body == "Text.\n\n---\n"


@pytest.mark.parametrize("head", ["", "---\nname: a\n---\n"])
def test_a_missing_description_can_be_added(head):
    result = build(skill("# A\n", head), "Does: a.", []).skill
    assert result.text == '---\nname: a\ndescription: "Does: a."\n---\n# A\n'
