"""The hook's rules, without pre-commit around it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillreducer.team.project import compress_project
from tests.dumps.making import long_body, skill_text
from tests.team.repos import (
    ORIGINAL,
    RECORD,
    SKILL,
    add_skill,
    cli,
    edit,
    follow_advice,
    git,
    read,
    references,
    save,
    section_of_examples,
    snapshot,
)


def hook(*options):
    staged = git("diff", "--cached", "--name-only", "-z", "--diff-filter=d").stdout.split("\0")[:-1]
    index = git("ls-files", "--stage").stdout
    result = cli("hook", *options, "--", *staged)
    assert git("ls-files", "--stage").stdout == index
    return result


@pytest.mark.parametrize("folder", ["skills/notes", "my skills/it's [new] $x é", "-dash", "."])
def test_a_new_skill_passes_once_the_named_command_is_run(repo, folder):
    add_skill(folder)
    git("add", ".")
    first = hook()
    assert first.exit_code == 1
    follow_advice(first.stderr)
    assert (hook().exit_code, hook().output) == (0, "")
    assert git("ls-files", "--others", "--modified").stdout == ""


@pytest.mark.parametrize("ignored", ["", ".skillreducer.json", "references/"])
def test_a_pointer_cannot_go_in_without_its_file_and_record(repo, ignored):
    add_skill()
    Path(".gitignore").write_text(ignored)
    git("add", ".")
    hook()
    git("add", "--update")
    second = hook()
    assert second.exit_code == hook("--check").exit_code == 1
    assert (
        f"git add {'--force ' * bool(ignored)}-- {' '.join([RECORD, SKILL, *references()])}\n"
        in second.stderr
    )
    follow_advice(second.stderr)
    assert hook().exit_code == 0


def test_a_shortened_description_needs_its_record(repo):
    add_skill()
    Path("skillreducer.toml").write_text("stages = ['description']")
    cli("compress", "skills")
    git("add", SKILL)
    assert f"git add -- {RECORD} {SKILL}\n" in hook().stderr


@pytest.mark.parametrize("also", [[], [RECORD], ["--cached"]])
def test_a_deleted_reference_is_refused(settled, also):
    lost = references()[0]
    git("rm", lost, *also)
    refused = hook("--check")
    assert refused.exit_code and lost in refused.stderr
    follow_advice(hook().stderr)
    assert lost in git("ls-files").stdout and Path(lost).exists()


def test_a_reference_can_be_deleted_with_its_pointer(settled):
    lost = references()[0]
    lines = read(SKILL).splitlines(keepends=True)
    Path(SKILL).write_text("".join(line for line in lines if Path(lost).name not in line), "utf-8")
    Path(lost).unlink()
    git("add", "--all")
    follow_advice(hook().stderr)
    assert hook().exit_code == 0
    assert not Path(lost).exists()


def test_a_record_left_behind_by_its_skill_is_named(settled):
    git("rm", "-r", SKILL, "skills/notes/references")
    refused = hook()
    assert refused.exit_code == 1
    follow_advice(refused.stderr)
    assert (hook().exit_code, git("ls-files").stdout) == (0, "")


def test_any_file_of_a_skill_brings_it_in_and_no_other_file_does(repo):
    add_skill()
    save()
    Path("README.md").write_bytes(b"\xff---\nbroken")
    Path("skills/index.md").write_text("x")
    git("add", ".")
    assert (hook().exit_code, read(SKILL)) == (0, ORIGINAL)
    Path("skills/notes/scripts").mkdir()
    Path("skills/notes/scripts/run.sh").write_text("true")
    git("add", ".")
    assert hook().exit_code == 1
    assert references()


def test_the_check_writes_nothing_and_names_the_fix(repo):
    add_skill()
    git("add", ".")
    before = snapshot()
    result = hook("--check")
    assert (result.exit_code, snapshot()) == (1, before)
    assert "  skillreducer compress skills/notes\n" in result.stderr


def test_an_exceeded_budget_fails_a_settled_skill(settled):
    Path("skillreducer.toml").write_text("budget.body-tokens = 20")
    cli("compress", "skills")
    save()
    result = cli("hook", SKILL)
    assert result.exit_code == 1 and "over budget" in result.stderr


def test_a_model_compressed_skill_is_left_as_it_is(settled):
    edit(RECORD, '"built-in"', '"model"')
    edit(SKILL, "## Rules", section_of_examples("More examples") + "## Rules")
    git("add", ".")
    before = snapshot()
    assert (hook().exit_code, snapshot()) == (0, before)


def test_a_broken_skill_is_named_and_the_others_are_done(repo):
    add_skill()
    add_skill("skills/broken")
    Path("skills/broken/SKILL.md").write_text("---\nname: broken\n")
    git("add", ".")
    result = hook()
    assert result.exit_code == 3 and "never closed" in result.stderr
    assert references()


def test_links_are_not_written_through_and_keep_their_skill_whole(repo):
    add_skill()
    add_skill(repo.parent / "outside")
    for name, target in (("inner", repo / SKILL), ("outer", repo.parent / "outside/SKILL.md")):
        Path(name).mkdir()
        Path(name, "SKILL.md").symlink_to(target)
    git("add", ".")
    assert "linked into another folder" in hook().stderr
    assert not references()
    assert read(repo.parent / "outside/SKILL.md") == ORIGINAL


def test_files_left_by_an_undone_compression_are_made_afresh(repo):
    add_skill()
    git("add", ".")
    hook()
    compressed = snapshot()
    git("restore", SKILL)
    assert hook().exit_code == 1
    assert snapshot() == compressed


def test_a_left_file_that_was_edited_is_never_removed(repo):
    add_skill()
    git("add", ".")
    hook()
    git("restore", SKILL)
    edited = Path(references()[0])
    edited.write_text(read(edited) + "\nA line found nowhere else.\n", "utf-8")
    hook()
    assert "nowhere else" in read(edited)


def test_a_heading_that_any_tracked_file_links_to_stays(repo):
    add_skill()
    Path(SKILL).write_text(skill_text("notes", body=long_body(0)))
    Path("site").mkdir()
    Path("site/page.md").write_text(f"[it](../{SKILL}#error-e3)")
    git("add", ".")
    cli("hook", SKILL)
    assert references() and "### Error E3" in read(SKILL)


def test_an_edit_that_only_adds_tokens_can_exceed_the_budget(repo):
    add_skill()
    Path("skillreducer.toml").write_text("budget.body-tokens = 1500")
    assert "over budget" not in cli("compress", "skills").stderr
    edit(SKILL, "## Rules", " \t\n\n" * 3000 + "## Rules")
    assert "over budget" in cli("compress", "skills").stderr


def test_savings_are_shares_of_all_skills_settled_or_not(settled):
    add_skill("skills/other")
    report = compress_project("skills", write=False, sizes=False)
    assert report.totals == compress_project("skills", write=False).totals
    assert all(result.before.body for result in report.skills)


@pytest.mark.parametrize("settings", ["", "budget = { body-tokens = 1500, description-tokens = 100 }"])
def test_a_settled_skill_loads_no_engine_and_counts_no_tokens(repo, settings):
    add_skill()
    Path("skillreducer.toml").write_text(settings)
    cli("compress", "skills")
    save()
    script = (
        "import sys, toktok; toktok.truncate = toktok.batch_count = None\n"
        "from skillreducer.team.hook import run_hook\n"
        f"assert run_hook([{SKILL!r}]).exit_code() == 0\n"
        "assert not {'numpy', 'skillreducer.skill.nearby'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_outside_a_repository_the_hook_says_so(repo):
    shutil.rmtree(".git")
    result = cli("hook")
    assert result.exit_code == 2 and "git rev-parse failed" in result.stderr


def test_an_untracked_reference_is_named_even_without_a_record(repo):
    add_skill()
    cli("compress", "skills")
    Path(RECORD).unlink()
    edit(SKILL, "## Rules", "<!-- skillreducer: keep skill -->\n\n## Rules")
    git("add", SKILL)
    assert f"git add -- {' '.join([SKILL, *references()])}\n" in hook().stderr


@pytest.mark.parametrize("name", ["skillreducer.toml", "pyproject.toml"])
def test_a_new_budget_reaches_skills_that_the_commit_does_not_touch(settled, name):
    Path(name).write_text("[tool.skillreducer]\nbudget = { body-tokens = 9000 }\n")
    git("add", ".")
    assert hook("--check").exit_code == 0
    save()
    edit(name, "9000", "100")
    git("add", ".")
    result = hook("--check")
    assert result.exit_code == 1 and f"over budget: {SKILL}" in result.stderr
    save()
    edit(name, "[tool", "# No setting changes.\n[tool")
    git("add", ".")
    assert hook("--check").exit_code == 0
