import hashlib
import json
import os
import shutil
from pathlib import Path

from skillreducer.scrape import folders, read_manifest, scrape
from skillreducer.scrape import git as git_module
from skillreducer.scrape.git import Repository
from skillreducer.skill.find import find_skills, installed_in
from tests.scrape.serving import commit, git, messages, skill, stored

MIT = (Path(__file__).parents[2] / "LICENSE").read_text()


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_whole_folders_sit_side_by_side_with_their_origin(github, out):
    files = {
        "LICENSE": MIT,
        "skills/pdf/SKILL.md": skill("pdf"),
        "skills/pdf/scripts/run.sh": "echo hi",
        "skills/pdf/forms/skill.md": "---\nlicense: Apache-2.0\n---\n",
        "node_modules/x/SKILL.md": skill("x"),
    }
    head = commit(github / "o/r", files)
    assert scrape(["o/r"], out).added == 2
    assert sorted(stored(out)) == ["o+r/forms/skill.md", "o+r/pdf/SKILL.md", "o+r/pdf/scripts/run.sh"]
    assert os.access(out / "o+r/pdf/scripts/run.sh", os.X_OK)
    found = find_skills([out]).skills
    assert len(found) == 2 and installed_in(found[0].parents[1]) == found
    pdf, forms = read_manifest(out)
    assert (pdf.source, pdf.repo, pdf.commit, pdf.path) == (
        "https://github.com/o/r",
        "o/r",
        head,
        "skills/pdf",
    )
    assert (pdf.sha256, pdf.licence, forms.licence) == (digest(skill("pdf")), "MIT", "Apache-2.0")


def test_refs_pages_paths_and_root_skills(github, out):
    first = commit(github / "o/r", {"a/SKILL.md": "one", "b/SKILL.md": "two"})
    git(github / "o/r", "tag", "-a", "v1", "-m", "v1")
    commit(github / "o/r", {"a/SKILL.md": "three"})
    commit(github / "o/solo", {"SKILL.md": skill("named")})
    old = {"o+r/a/SKILL.md": "one", "o+r/b/SKILL.md": "two"}
    cases = {
        f"o/r@{first}": old,
        "https://github.com/o/r.git#v1": old,
        "github.com/o/r/blob/main/a/SKILL.md": {"o+r/a/SKILL.md": "three"},
        str(github / "o/solo"): {"solo/named/SKILL.md": skill("named")},
    }
    for number, (source, expected) in enumerate(cases.items()):
        assert not scrape([source], out / str(number)).problems
        assert stored(out / str(number)) == expected
    scrape(["o/r@v1", "o/r@main", "o/r@v1"], out / "both")
    assert stored(out / "both") == old | {"o+r~2/a/SKILL.md": "three"}


def test_a_rerun_fetches_only_what_changed(github, out, monkeypatch):
    commit(github / "o/r", {"a/SKILL.md": "a", "a/old.md": "x", "b/SKILL.md": "b", "c/SKILL.md": "c"})
    commit(github / "o/still", {"d/SKILL.md": "d"})
    git(github / "o/still", "tag", "-a", "v1", "-m", "v1")
    scrape(["o/r", "o/still@v1"], out)
    head = commit(github / "o/r", {"a/SKILL.md": "new", "a/old.md": None, "b/SKILL.md": None})
    opened, real = [], Repository.open
    monkeypatch.setattr(Repository, "open", lambda self: opened.append(real(self)) or opened[-1])
    report = scrape(["o/r", "o/still@v1"], out)
    assert opened == [head]
    assert (report.added, report.updated, report.unchanged, report.removed) == (0, 1, 2, 1)
    assert stored(out) == {"o+r/a/SKILL.md": "new", "o+r/c/SKILL.md": "c", "o+still/d/SKILL.md": "d"}
    shutil.rmtree(out / "o+r/c")
    assert scrape(["o/r"], out).added == 1


def test_links_become_copies_or_are_left_out(github, out, tmp_path):
    (tmp_path / "secret").write_text("secret")
    files = {
        "shared/guide.md": "guide",
        "a/SKILL.md": "a",
        "a/guide.md": Path("../shared/guide.md"),
        "a/references": Path("../shared"),
        "a/absolute": tmp_path / "secret",
        "a/climbing": Path("../../../../secret"),
        "a/loop": Path("loop"),
        "alias/SKILL.md": Path("../a/SKILL.md"),
        "stolen/SKILL.md": tmp_path / "secret",
    }
    commit(github / "o/r", files)
    assert scrape(["o/r"], out).omitted_files == 3
    assert stored(out) == {
        "o+r/a/SKILL.md": "a",
        "o+r/a/guide.md": "guide",
        "o+r/a/references/guide.md": "guide",
    }
    assert not any(path.is_symlink() for path in out.rglob("*"))


def test_no_hook_filter_or_submodule_runs(github, out, tmp_path, monkeypatch):
    inner = commit(github / "o/inner", {"SKILL.md": "inner"})
    commit(github / "o/r", {".gitattributes": "* filter=mark text eol=crlf", "a/SKILL.md": "a\n"})
    git(github / "o/r", "update-index", "--add", "--cacheinfo", f"160000,{inner},a/module")
    git(github / "o/r", "commit", "-qm", "module")
    commit(tmp_path / "hooks", {"mark.sh": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    for hook in ("reference-transaction", "post-checkout"):
        shutil.copy(tmp_path / "hooks/mark.sh", tmp_path / "hooks" / hook)
    git(tmp_path, "config", "--global", "core.hooksPath", tmp_path / "hooks")
    git(tmp_path, "config", "--global", "filter.mark.smudge", tmp_path / "hooks/mark.sh")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "users-own"))
    scrape(["o/r"], out)
    assert (out / "o+r/a/SKILL.md").read_bytes() == b"a\n"
    assert read_manifest(out)[0].omitted == ("module is a submodule",)
    assert not (tmp_path / "ran").exists() and not (tmp_path / "users-own").exists()


def test_limits_cost_only_what_passes_them(github, out, monkeypatch):
    many = {f"many/{number}": "x" for number in range(4)}
    commit(github / "o/r", {"a/SKILL.md": "a", "a/big": "x" * 101, "many/SKILL.md": "m", **many})
    monkeypatch.setattr(git_module, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(folders, "MAX_SKILL_FILES", 4)
    report = scrape(["o/missing", "o/r"], out)
    assert report.failed == 2 and "limit of 4 files" in messages(report)
    assert stored(out) == {"o+r/a/SKILL.md": "a"}
    assert read_manifest(out)[0].omitted == ("big is larger than the limit of 100 bytes",)
    monkeypatch.setattr("skillreducer.scrape.git_process.MAX_REPOSITORY_BYTES", 100)
    assert "download passes the limit" in messages(scrape(["o/r"], out))


def test_a_server_without_filters_works_too(github, out, tmp_path):
    git(tmp_path, "config", "--global", "uploadpack.allowFilter", "false")
    commit(github / "o/r", {"a/SKILL.md": "a"})
    scrape(["o/r"], out)
    assert stored(out) == {"o+r/a/SKILL.md": "a"}


def test_a_file_that_a_mirror_lacks_costs_only_itself(github, out):
    commit(github / "o/r", {"a/SKILL.md": "a", "a/large": "large"})
    blob = git(github / "o/r", "rev-parse", "HEAD:a/large")
    (github / "o/r/.git/objects" / blob[:2] / blob[2:]).unlink()
    scrape(["o/r"], out)
    assert stored(out) == {"o+r/a/SKILL.md": "a"}
    assert read_manifest(out)[0].omitted == ("large was not sent by the server",)


def test_a_pinned_list_takes_just_its_skills(github, out, tmp_path, monkeypatch):
    files = {"x/a/SKILL.md": "a", "x/a/more.md": "x", "y/a/SKILL.md": "a", "y/a/more.md": "y"}
    pinned = commit(github / "o/r", files | {"moved/SKILL.md": "b", "c/SKILL.md": "c"})
    commit(github / "o/r", {"y/a/SKILL.md": "later"})
    base = {"format": 1, "repo": "o/r", "commit": pinned, "licence": "MIT", "labels": [1]}
    rows = [
        base | {"skill": "a", "path": "y/a", "sha256": digest("a")},
        base | {"skill": "b", "path": None, "sha256": digest("b")},
        base | {"skill": "c", "path": "c", "sha256": digest("not c")},
        base | {"skill": "d", "commit": "main", "sha256": digest("c")},
    ]
    (tmp_path / "list.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, rows)) + "\r\n\r\n{oops")
    opened, real = [], Repository.open
    monkeypatch.setattr(Repository, "open", lambda self: opened.append(real(self)) or opened[-1])
    report = scrape([str(tmp_path / "list.jsonl")], out)
    assert opened == [pinned]
    assert stored(out) == {"o+r/a/SKILL.md": "a", "o+r/a/more.md": "y", "o+r/b/SKILL.md": "b"}
    assert report.failed == 3
    assert all(part in messages(report) for part in ("o/r c: not found", "line 4", "line 6"))
    assert {row.licence for row in read_manifest(out)} == {"MIT"}
    assert not scrape([str(out / "manifest.jsonl")], tmp_path / "again").problems
    assert stored(tmp_path / "again") == stored(out)
