"""A record or journal can be a stranger's. It never reaches outside its skill."""

import hashlib
import json
import sys

import pytest

from tests.pipeline.helpers import compress_one, put, restore_one, snapshot

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links")
RECORD = ".skillreducer.json"
VICTIM = "# Ledger\n"
PATHS = ["../outside/v.md", "{root}/outside/v.md", "link/v.md", "link.md", ".git/v.md", "run.sh", "..\\v.md"]


@pytest.fixture
def skill(tmp_path):
    put(tmp_path / "outside", {"v.md": VICTIM})
    folder = put(put(tmp_path / "ledger"), dict.fromkeys([".git/v.md", "run.sh", "inner/SKILL.md"], VICTIM))
    (folder / "link").symlink_to("../outside")
    (folder / "link.md").symlink_to("../outside/v.md")
    return folder


def record(*steps, **fields):
    step = {"file": "SKILL.md", "order": 0, "now": ["# Ledger"], "place": [0, 1, 0, 0], "was": "Owned.\n"}
    body = [step | each for each in steps]
    return json.dumps({"format": 1, "engine": "built-in", "stages": [], "body": body} | fields)


@pytest.mark.parametrize("field", ["file", "to"])
@pytest.mark.parametrize("path", [*PATHS, "inner/SKILL.md"])
def test_a_step_cannot_name_what_is_not_the_skills(skill, tmp_path, field, path):
    put(skill, {RECORD: record({field: path.format(root=tmp_path)})})
    before = snapshot(tmp_path)
    assert RECORD in restore_one(skill / "SKILL.md").error
    assert RECORD in compress_one(skill / "SKILL.md", redo=True).error
    assert snapshot(tmp_path) == before


DAMAGED = {
    "is damaged": [
        "",
        "[]",
        b'{"format": 1, "engine": "\xff"}',
        record()[:-5],
        record({"context": 7}),
        record({"to": "SKILL.md"}),
        record({"place": "x"}),
        '{"format": 1, "x": ' + "[" * 200_000,
    ],
    "upgrade": [record(format=2)],
    "merge conflict": ['{\n<<<<<<< ours\n"format": 1'],
    "more steps than the limit": [record(*[{}] * 5_001)],
}


@pytest.mark.parametrize(
    ("cause", "content"), [(cause, each) for cause in DAMAGED for each in DAMAGED[cause]], ids=lambda _: ""
)
def test_a_damaged_record_is_refused_with_its_cause(tmp_path, cause, content):
    before = snapshot(put(put(tmp_path), {RECORD: content}))
    assert cause in restore_one(tmp_path).error
    assert cause in compress_one(tmp_path).error
    assert snapshot(tmp_path) == before


def test_a_record_that_would_take_too_long_is_refused(tmp_path):
    put(tmp_path, {"SKILL.md": "x\n" * 40_000, RECORD: record({"now": ["x"] * 20_000})})
    assert "limit" in restore_one(tmp_path).error


def test_a_record_that_is_a_link_is_not_written_through(skill, tmp_path):
    (skill / RECORD).symlink_to("../outside/v.md")
    before = snapshot(tmp_path)
    assert "link" in compress_one(skill / "SKILL.md").error
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("replacement", [None, b"Owned."])
@pytest.mark.parametrize("path", PATHS)
def test_a_journal_cannot_reach_what_is_not_the_skills(skill, tmp_path, path, replacement):
    before = snapshot(tmp_path)
    old = replacement and hashlib.sha256(replacement).hexdigest()
    new = hashlib.sha256(VICTIM.encode()).hexdigest()
    entry = {"path": path.format(root=tmp_path), "old": old, "new": new, "decisive": False}
    put(skill / ".skillreducer.tmp", {"journal": json.dumps([entry]), "0.old": replacement or b""})
    assert restore_one(skill / "SKILL.md").error is None
    assert snapshot(tmp_path) == before


def test_a_staging_folder_that_is_a_link_is_not_emptied(skill, tmp_path):
    (skill / ".skillreducer.tmp").symlink_to("../outside")
    before = snapshot(tmp_path)
    assert "in the way" in compress_one(skill / "SKILL.md").error
    assert snapshot(tmp_path) == before


def test_a_step_without_text_after_one_that_is_gone_changes_nothing(tmp_path):
    steps = record({"now": ["Gone."]}, {"order": 1, "now": [], "was": ""})
    assert restore_one(put(tmp_path, {"SKILL.md": VICTIM, RECORD: steps})).error is None
    assert snapshot(tmp_path) == {"SKILL.md": VICTIM.encode()}
