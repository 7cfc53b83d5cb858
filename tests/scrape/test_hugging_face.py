import hashlib
import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skillreducer.errors import SkillError
from skillreducer.scrape import read_manifest, scrape
from skillreducer.scrape.sources import hugging_face
from tests.scrape.serving import Answer, messages, skill, stored

# The Hub's client reads its settings on import, so it gets a process of its own, kept off the network.
LOOPBACK_ONLY = """
import sys
def refuse(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        print("left loopback:", arguments[0], file=sys.stderr)
        raise OSError("not loopback")
sys.addaudithook(refuse)
from skillreducer.commands.main import main
main()
"""


def table(file, columns, *rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist([dict(zip(columns.split(), row, strict=True)) for row in rows]), file)


def test_gitskills_tables_are_joined_into_whole_folders(tmp_path, out):
    data = tmp_path / "data [1]"
    table(
        data / "artifacts/0.parquet",
        "repo_full_name path name content",
        ("o/r", "skills/a/SKILL.md", "a", "a"),
        ("o/fork", "skills/a/SKILL.md", None, None),
        ("o/r", "../../up/SKILL.md", "up", "up"),
        ("o/same-path", "skills/a/SKILL.md", "a", "another"),
        ("o/solo", "skill.md", "root", "root"),
    )
    table(
        data / "artifact_siblings/0.parquet",
        "repo_full_name artifact_path entry_name entry_type content",
        ("o/r", "skills/a/SKILL.md", "references", "dir", None),
        ("o/r", "skills/a/SKILL.md", "references/x.md", "file", "x"),
        ("o/r", "skills/a/SKILL.md", "logo.png", "file", None),
        ("o/r", "skills/a/SKILL.md", "../escape", "file", "x"),
    )
    table(data / "repos/0.parquet", "full_name license", ("o/r", "MIT"))
    (data / "broken.parquet").write_text("not Parquet")
    report = scrape([f"hf:{data}"], out)
    assert stored(out) == {
        "o+r/a/SKILL.md": "a",
        "o+r/a/references/x.md": "x",
        "o+same-path/a/SKILL.md": "another",
        "o+solo/root/skill.md": "root",
    }
    assert (report.failed, report.omitted_files) == (2, 2)
    assert "row 3" in messages(report) and "broken.parquet cannot be read" in messages(report)
    assert [row.licence for row in read_manifest(out)] == ["MIT", None, None]


def test_gitskills_links_are_no_skills_and_a_partly_listed_folder_says_so(tmp_path, out):
    table(
        tmp_path / "artifacts.parquet",
        "repo_full_name path content dedup_primary composition_truncated",
        ("o/r", "link/SKILL.md", "../whole/SKILL.md", 1, 0),
        ("o/r", "part/SKILL.md", skill("part"), 1, 1),
        ("o/r", "whole/SKILL.md", skill("whole"), 1, 0),
    )
    scrape([f"hf:{tmp_path}/artifacts.parquet"], out)
    assert {row.skill: len(row.omitted) for row in read_manifest(out)} == {"part": 1, "whole": 0}


def test_a_plain_table_needs_only_the_text(tmp_path, out):
    (tmp_path / "dump.jsonl").write_text("".join(json.dumps({"Text": skill(n)}) + "\n" for n in "aba"))
    assert scrape([f"hf:{tmp_path}/dump.jsonl"], out).copies == 1
    assert sorted(stored(out)) == ["dump/a/SKILL.md", "dump/b/SKILL.md"]
    assert scrape([f"hf:{tmp_path}/dump.jsonl"], out).unchanged == 3


@pytest.mark.external
def test_the_hub_client_downloads_tables_and_nothing_else(server, tmp_path, out):
    table(tmp_path / "0.parquet", "name content", ("a", "a"))
    content, revision = (tmp_path / "0.parquet").read_bytes(), "a" * 40
    etag, names = hashlib.sha1(content).hexdigest(), ["data/0.parquet", "README.md", "load.py"]
    server.routes = {
        "/api/datasets/o/d/revision/main": {
            "id": "o/d",
            "sha": revision,
            "siblings": [{"rfilename": n} for n in names],
        },
        f"/api/datasets/o/d/tree/{revision}": Answer(
            body=[{"type": "file", "path": n, "size": len(content), "oid": etag} for n in names]
        ),
        f"/datasets/o/d/resolve/{revision}/data/0.parquet": Answer(
            200, content, {"etag": etag, "x-repo-commit": revision}
        ),
    }
    settings = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-c", LOOPBACK_ONLY, "scrape", "hf:o/d", "hf:o/absent", "--out", out]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert stored(out) == {"o+d/a/SKILL.md": "a"}, run.stderr
    assert read_manifest(out)[0].version == revision
    assert run.returncode == 3 and "hf:o/absent: cannot download" in run.stderr
    assert not any(request.path.endswith((".md", ".py")) for request in server.requests)
    assert "left loopback" not in run.stderr


def test_a_folder_that_was_never_listed_says_so(tmp_path, out):
    rows = [("o/r", f"{name}/SKILL.md", skill(name), fetched) for name, fetched in (("a", 0), ("b", 1))]
    table(tmp_path / "artifacts.parquet", "repo_full_name path content composition_fetched", *rows)
    scrape([f"hf:{tmp_path}/artifacts.parquet"], out)
    assert {row.skill: len(row.omitted) for row in read_manifest(out)} == {"a": 1, "b": 0}


def test_a_folder_of_parts_under_the_home_folder(tmp_path, out, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    table(tmp_path / "skills.parquet/part-0.parquet", "name content", ("a", "a"))
    report = scrape(["hf:~/skills.parquet"], out)
    assert (report.added, report.failed) == (1, 0)


def test_a_table_that_breaks_off_is_reported_once(tmp_path, out, monkeypatch):
    table(tmp_path / "data/artifacts.parquet", "name content", *((name, name) for name in "abc"))
    table(tmp_path / "data/repos.parquet", "full_name license", ("o/r", "MIT"))
    whole = hugging_face._records

    def records(file):
        yield from whole(file)
        if file.stem == "repos":
            raise SkillError("repos.parquet cannot be read")

    monkeypatch.setattr(hugging_face, "_records", records)
    report = scrape([f"hf:{tmp_path}/data"], out)
    assert [problem.message for problem in report.problems] == ["repos.parquet cannot be read"]
