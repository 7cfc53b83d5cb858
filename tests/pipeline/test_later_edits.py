"""What an author does to a compressed skill, and what compress and restore then make of it."""

import shutil
import subprocess
from pathlib import Path

import pytest

from skillreducer.engine import MODEL
from skillreducer.options import Budget
from skillreducer.skill.edits import Edit, Span
from tests.pipeline.helpers import (
    DESCRIPTION,
    FILES,
    FILLER,
    SKILL,
    WORDY,
    Mover,
    Scripted,
    compress_one,
    edit,
    put,
    restore_one,
    snapshot,
)

RECORD = ".skillreducer.json"
ORIGINAL = {path: text.encode() for path, text in FILES.items()}


@pytest.fixture
def skill(tmp_path):
    assert compress_one(put(tmp_path / "ledger")).status == "changed"
    return tmp_path / "ledger"


def text(folder, path="SKILL.md"):
    return (folder / path).read_text(encoding="utf-8")


def test_links_are_mended_in_both_directions(skill):
    assert "[the history](references/history.md#history)" in text(skill)
    assert "(references/history.md#history)" in text(skill, "guide.md")
    assert "[the guide](../guide.md)" in text(skill, "references/history.md")


def test_a_stored_format_1_record_always_restores(tmp_path):
    stored = Path(__file__).parent / "format-1"
    shutil.copytree(stored / "compressed", tmp_path / "skill")
    assert restore_one(tmp_path / "skill").notes == []
    assert snapshot(tmp_path / "skill") == snapshot(stored / "original")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("SKILL.md", "# Ledger\n", "# Ledger\n\nA new rule.\n"),
        ("SKILL.md", "name: ledger\n", "name: ledger\nlicense: MIT\n"),
        ("references/history.md", "Line 3 tells of the history", "Line 3 now tells more"),
        ("references/history.md", "## History", "## History\n\nA preface."),
    ],
)
def test_edits_come_back_in_place(skill, path, old, new):
    edit(skill / path, old, new)
    assert compress_one(skill).status == "unchanged"
    assert restore_one(skill).notes == []
    assert snapshot(skill) == ORIGINAL | {"SKILL.md": SKILL.replace(old, new).encode()}


def test_a_link_written_in_a_moved_file_works_where_the_text_returns(skill):
    edit(skill / "references/trivia.md", "## Trivia\n", "## Trivia\n\nAsk [them](../guide.md).\n")
    restore_one(skill)
    assert "Ask [them](guide.md)." in text(skill)


def test_an_edited_pointer_keeps_its_file_and_the_links_to_it(skill):
    edit(skill / "SKILL.md", "For History, read", "For dates, read")
    history = text(skill, "references/history.md")
    assert "kept references/history.md" in restore_one(skill).notes[0]
    assert set(snapshot(skill)) == {"SKILL.md", "guide.md", "references/history.md"}
    assert text(skill, "references/history.md") == history
    assert "references/history.md#history" in text(skill, "guide.md")
    assert "Line 0 tells of the trivia" in text(skill)


@pytest.mark.parametrize("path", ["guide.md", "new.md", "docs/new.md"])
def test_a_moved_file_stays_when_any_other_file_now_links_to_it(skill, path):
    put(skill, {path: "See [trivia](" + "../" * path.count("/") + "references/trivia.md).\n"})
    restore_one(skill)
    assert (skill / "references/trivia.md").exists()
    assert "(references/trivia.md)" in text(skill)


def test_a_missing_file_that_is_still_pointed_to_is_refused(skill):
    (skill / "references/trivia.md").unlink()
    before = snapshot(skill)
    assert "references/trivia.md is missing" in restore_one(skill).error
    assert snapshot(skill) == before


def test_an_edited_description_is_the_last_word(skill):
    edit(skill / "SKILL.md", DESCRIPTION, "Mine.")
    assert compress_one(skill).files == [RECORD]
    assert "thorough" not in text(skill, RECORD)
    edit(skill / "SKILL.md", "Mine.", WORDY)
    assert compress_one(skill).status == "unchanged"
    edit(skill / "SKILL.md", WORDY, "Mine.")
    restore_one(skill)
    assert text(skill) == SKILL.replace(WORDY, "Mine.")


def test_text_that_was_put_back_stays(skill):
    edit(
        skill / "SKILL.md",
        "For Trivia, read [this](references/trivia.md).\n",
        text(skill, "references/trivia.md"),
    )
    (skill / "references/trivia.md").unlink()
    assert compress_one(skill).files == [RECORD]
    assert "trivia.md" not in text(skill, RECORD)
    assert compress_one(skill).status == "unchanged"
    restore_one(skill)
    assert snapshot(skill) == ORIGINAL


def test_the_record_drops_a_wording_that_the_author_replaced(skill):
    assert "take care to" in text(skill, RECORD)
    edit(skill / "SKILL.md", "line twice.", "line thrice.")
    assert compress_one(skill).files == [RECORD]
    assert "take care to" not in text(skill, RECORD)
    restore_one(skill)
    assert "line thrice." in text(skill)


@pytest.mark.parametrize("hook_ran", [False, True])
@pytest.mark.parametrize("rule", ["Never merge unsigned totals.", "署名のない合計は禁止。"])
def test_a_rule_merged_out_of_an_edited_passage_outlives_the_restore(tmp_path, rule, hook_ran):
    source = f"## A\n\nAdd up with care. {rule}\n\n## B\n\n{FILLER}\n## C\n\n{FILLER}"
    edits = (
        Edit(Span("SKILL.md", 2, 3), "Add up."),
        Edit(Span("SKILL.md", 6, 18), f"Know the ledger.\n{rule}"),
        Edit(Span("SKILL.md", 21, 33), "Know its history."),
    )
    compress_one(put(tmp_path, {"SKILL.md": source}), Scripted(edits))
    edit(tmp_path / "SKILL.md", "Add up.", "Add up twice.")
    if hook_ran:
        compress_one(tmp_path, Scripted())
    assert any(rule in note for note in restore_one(tmp_path).notes)
    assert text(tmp_path) == f"## A\n\nAdd up twice.\n\n## B\n\n{FILLER}\n{rule}\n\n## C\n\n{FILLER}"


def test_a_copy_of_a_reworded_line_does_not_detach_its_original(skill):
    edit(skill / "SKILL.md", "# Ledger\n", "# Ledger\n\nCheck every line twice.\n")
    restore_one(skill)
    assert text(skill) == SKILL.replace("# Ledger\n", "# Ledger\n\nCheck every line twice.\n")


DELETION = f"# Top\n\n```\na\n```\n\nBefore.\n\n{FILLER}\n## End\n"


@pytest.mark.parametrize(("old", "new"), [("Before.", "Changed."), ("# Top\n", "# Top\n\nBefore.\n")])
def test_deleted_text_finds_its_place_after_edits_beside_it(tmp_path, old, new):
    compress_one(put(tmp_path, {"SKILL.md": DELETION}), Scripted((Edit(Span("SKILL.md", 8, 20), ""),)))
    edit(tmp_path / "SKILL.md", old, new)
    restore_one(tmp_path)
    assert text(tmp_path) == DELETION.replace(old, new)


def test_deleted_text_goes_with_the_section_that_held_it(tmp_path):
    compress_one(put(tmp_path, {"SKILL.md": DELETION}), Scripted((Edit(Span("SKILL.md", 8, 20), ""),)))
    put(tmp_path, {"SKILL.md": "## End\n"})
    compress_one(tmp_path, Scripted())
    assert "ledger" not in text(tmp_path, RECORD)


def test_a_later_piece_returns_to_its_place_after_its_heading_is_renamed(tmp_path):
    source = f"## A\n\n{FILLER}\n## Keep\n\n## B\n\nOnly here.\n\n## End\n"
    moves = (
        Edit(Span("SKILL.md", 0, 14), to="a.md", stub="See a.md."),
        Edit(Span("SKILL.md", 17, 20), to="a.md"),
    )
    compress_one(put(tmp_path, {"SKILL.md": source}), Scripted(moves))
    edit(tmp_path / "a.md", "## B", "## Renamed")
    restore_one(tmp_path)
    assert snapshot(tmp_path) == {"SKILL.md": source.replace("## B", "## Renamed").encode()}


def test_a_rewording_behind_an_edited_pointer_is_refused(tmp_path):
    move = Edit(Span("SKILL.md", 8, 20), "Short.", "a.md", "See a.md.")
    compress_one(put(tmp_path, {"SKILL.md": DELETION}), Scripted((move,)))
    edit(tmp_path / "SKILL.md", "See a.md.", "Read a.md.")
    compress_one(tmp_path, Scripted())
    assert "pointer to a.md was edited" in restore_one(tmp_path).error
    edit(tmp_path / "SKILL.md", "Read a.md.", "See a.md.")
    restore_one(tmp_path)
    assert text(tmp_path) == DELETION


def test_a_skill_file_renamed_to_upper_case_still_restores(tmp_path):
    compress_one(put(tmp_path, {"skill.md": SKILL}))
    (tmp_path / "skill.md").rename(tmp_path / "SKILL.md")
    restore_one(tmp_path)
    assert snapshot(tmp_path) == {"SKILL.md": SKILL.encode()}


@pytest.mark.parametrize(
    ("engine", "options", "afresh"),
    [
        (Mover(("Trivia",)), {}, False),
        (Mover(("Trivia",)), {"redo": True}, True),
        (Mover(("Trivia",), MODEL), {}, True),
        (Mover(("Trivia",)), {"budget": Budget(body_tokens=10)}, True),
        (Mover(("Trivia",)), {"budget": Budget(body_tokens=10_000)}, False),
    ],
)
def test_only_an_explicit_request_starts_afresh(skill, engine, options, afresh):
    edit(skill / "references/trivia.md", "Line 3", "Row 3")
    compress_one(skill, engine, **options)
    assert (skill / "references/history.md").exists() != afresh
    assert compress_one(skill, engine, **options).status == "unchanged"
    restore_one(skill)
    assert text(skill) == SKILL.replace("Line 3 tells of the trivia", "Row 3 tells of the trivia")


def test_the_built_in_engine_leaves_a_model_result_alone(tmp_path):
    compress_one(put(tmp_path), Mover(("Trivia",), MODEL))
    assert compress_one(tmp_path, budget=Budget(body_tokens=10)).status == "unchanged"


def test_two_branches_that_each_add_a_section_merge_and_restore(skill, tmp_path):
    base, expected = snapshot(skill), SKILL
    for title, heading in (("Early", "## Rules"), ("Late", "For Trivia")):
        section = f"## {title}\n\n{FILLER.replace('history', title)}\n## After {title}\n\n"
        branch = put(tmp_path / title, base)
        edit(branch / "SKILL.md", heading, section + heading)
        assert compress_one(branch, Mover((title,))).moved
        shutil.copy(branch / f"references/{title.lower()}.md", skill / "references")
        heading = heading.replace("For", "##")
        expected = expected.replace(heading, section + heading)
    for path in ("SKILL.md", RECORD):
        merge = ["git", "merge-file", "-p", tmp_path / "Early" / path, skill / path, tmp_path / "Late" / path]
        (skill / path).write_bytes(subprocess.check_output(merge))
    assert restore_one(skill).notes == []
    assert snapshot(skill) == ORIGINAL | {"SKILL.md": expected.encode()}


def test_a_missed_budget_is_reported(skill):
    (missed,) = compress_one(skill, budget=Budget(file_lines=3, body_tokens=10_000)).over_budget
    assert missed.startswith("file lines: 15, over the limit of 3")


def test_one_stage_at_a_time_ends_like_both_at_once(skill, tmp_path):
    staged = put(tmp_path / "staged")
    assert compress_one(staged, stages=("description",)).files == [RECORD, "SKILL.md"]
    compress_one(staged, stages=("body",))
    assert snapshot(staged) == snapshot(skill)


def split_with(excerpt):
    """Passage A is reworded, and of passage B a part stays while an excerpt moves."""
    return Scripted(
        (
            Edit(Span("SKILL.md", 2, 3), "Add up."),
            Edit(Span("SKILL.md", 6, 18), "Know the ledger."),
            Edit(Span("SKILL.md", 18, 18), excerpt, "references/past.md", "Read [this](references/past.md)."),
        )
    )


UNSIGNED = "Never merge unsigned totals."
SPLIT = f"## A\n\nAdd up with care. {UNSIGNED}\n\n## B\n\n{FILLER}\n## C\n"


@pytest.mark.parametrize("hook_ran", [False, True])
def test_a_rule_merged_into_an_excerpt_outlives_the_restore(tmp_path, hook_ran):
    compress_one(put(tmp_path, {"SKILL.md": SPLIT}), split_with(f"Who kept the ledger.\n{UNSIGNED}"))
    edit(tmp_path / "SKILL.md", "Add up.", "Add up twice.")
    if hook_ran:
        compress_one(tmp_path, Scripted())
    assert any(UNSIGNED in note for note in restore_one(tmp_path).notes)
    assert text(tmp_path) == f"## A\n\nAdd up twice.\n\n## B\n\n{FILLER}\n{UNSIGNED}\n\n## C\n"


@pytest.mark.parametrize(("gap", "added"), [("\n\nMine.\n", "\nMine.\n"), ("\n", "")])
def test_a_pointer_is_found_without_the_gap_above_it(tmp_path, gap, added):
    compress_one(put(tmp_path, {"SKILL.md": SPLIT}), split_with("Who kept the ledger."))
    edit(tmp_path / "SKILL.md", "\n\nRead [", f"{gap}Read [")
    assert restore_one(tmp_path).notes == []
    assert snapshot(tmp_path) == {"SKILL.md": SPLIT.replace(FILLER, FILLER + added).encode()}


def test_text_between_a_pointer_and_its_heading_is_named_as_the_obstacle(tmp_path):
    moved = Edit(Span("SKILL.md", 4, 18), "Know the ledger.", "past.md", "## B\n\nRead [this](past.md).")
    compress_one(put(tmp_path, {"SKILL.md": SPLIT}), Scripted((moved,)))
    edit(tmp_path / "SKILL.md", "Read [", "Mine.\n\nRead [")
    before = snapshot(tmp_path)
    assert "parted from its heading" in restore_one(tmp_path).error
    assert snapshot(tmp_path) == before
