import json
from pathlib import Path

import pytest

from skillreducer.options import Budget, Options
from skillreducer.settings import Overrides, load_settings
from skillreducer.team.project import compress_project
from tests.team.repos import ORIGINAL, SKILL, add_skill, cli, git, read, references

TEXT = 'stages = ["body"]\ntokenizer = "o200k_base"\nbudget = { body-tokens = 900 }\n'
OPTIONS = Options(("body",), "o200k_base", Budget(body_tokens=900))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("skillreducer.toml", TEXT),
        ("skillreducer.toml", "\ufeff" + TEXT.replace("\n", "\r\n")),
        ("skillreducer.toml", TEXT.replace("body-", "body_").replace('["body"]', '"body"')),
        ("skillreducer.toml", "[tool.skillreducer]\n" + TEXT),
        ("pyproject.toml", "[project]\nname = 'x'\n[tool.skillreducer]\n" + TEXT),
    ],
)
def test_settings_are_found_from_the_skill_whatever_the_working_directory(repo, monkeypatch, name, text):
    add_skill()
    Path(name).write_bytes(text.encode())
    monkeypatch.chdir(repo.parent)
    assert load_settings(repo / SKILL).options() == OPTIONS


@pytest.mark.parametrize("text", ["not toml [", "[project]\ndependencies = ['skillreducer']"])
def test_a_pyproject_without_our_table_is_passed_over(repo, text):
    add_skill()
    Path("skillreducer.toml").write_text(TEXT)
    Path("skills/pyproject.toml").write_text(text)
    assert load_settings(SKILL).options() == OPTIONS


def test_settings_above_the_repository_do_not_apply(repo):
    (repo.parent / "skillreducer.toml").write_text(TEXT)
    assert load_settings(repo).options() == Options()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", 'did you mean "exclude"'),
        ("ignore = []", 'did you mean "exclude"'),
        ("tokeniser = 'o200k_base'", 'did you mean "tokenizer"'),
        ("body-tokens = 5", 'did you mean "budget.body-tokens"'),
        ("budget.body-token = 5", 'did you mean "body-tokens"'),
        ("budget.body-tokens = 0", "above 0"),
        ("budget.body-tokens = true", "above 0"),
        ("budget = 5", "must be a table"),
        ("fit = 'claude'", 'did you mean "claude-code"'),
        ("stages = ['zzz']", "choose from description, body"),
        ("exclude = [1]", "list of strings"),
        ("model = 'cmd:true'", "only the command line"),
        ("stages = [", "skillreducer.toml: "),
        pytest.param("exclude = " + "[" * 5000, "skillreducer.toml", id="deep"),
        pytest.param("#" * (2**20 + 1), "limit of 1 MB", id="large"),
    ],
)
def test_a_wrong_setting_stops_the_run_before_any_write(repo, text, message):
    add_skill()
    Path("skillreducer.toml").write_text(text)
    result = cli("compress", "skills")
    assert (result.exit_code, read(SKILL)) == (2, ORIGINAL)
    assert message in result.stderr


def test_a_run_overrides_settings_and_a_harness_only_tightens(repo):
    Path("skillreducer.toml").write_text("fit = 'codex'\n" + TEXT)
    overrides = Overrides(only="description", budget=Budget(body_tokens=950, file_bytes=9000))
    assert load_settings().options(overrides) == Options(
        ("description",), "o200k_base", Budget(description_characters=1024, body_tokens=950, file_bytes=8000)
    )


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        (["vendor"], ["skills/a", "skills/b"]),
        (["./vendor/"], ["skills/a", "skills/b"]),
        (["vendor/**"], ["skills/a", "skills/b"]),
        (["/skills/a/SKILL.md"], ["skills/b", "vendor/deep/c"]),
        (["skills/*", "!skills/b"], ["skills/b", "vendor/deep/c"]),
    ],
)
def test_the_command_and_the_hook_leave_out_the_same_skills(repo, patterns, left):
    folders = ["skills/a", "skills/b", "vendor/deep/c", "node_modules/d"]
    for folder in folders:
        add_skill(folder)
    Path("skillreducer.toml").write_text(f"exclude = {json.dumps(patterns)}")
    Path("vendor/deep/skillreducer.toml").write_text("")
    git("add", ".")
    walked = cli("compress", ".", "--check", "--json")
    assert [Path(each["path"]).parent.as_posix() for each in json.loads(walked.stdout)["skills"]] == left
    assert "excluded by settings (1), node_modules (1)" in walked.stderr
    hooked = cli("hook", "--check", *(f"{folder}/SKILL.md" for folder in folders))
    assert [folder for folder in folders if folder in hooked.stderr] == left


def test_a_named_folder_is_processed_although_settings_leave_it_out(repo):
    add_skill("vendor/deep/c")
    Path("skillreducer.toml").write_text("exclude = ['vendor']")
    assert [result.status for result in compress_project("vendor").skills] == ["changed"]


def test_each_project_in_a_tree_follows_its_own_settings(repo):
    add_skill()
    add_skill("other/plain")
    Path("other/skillreducer.toml").write_text("stages = ['description']")
    compress_project(".", out=repo.parent / "out")
    assert [path.parent.name for path in repo.parent.glob("out/*/*/references")] == ["notes"]
    assert [result.status for result in compress_project(".").skills] == ["changed", "changed"]
    assert references() and not Path("other/plain/references").exists()


def test_a_linked_skill_file_keeps_its_body_among_several_projects(repo):
    add_skill()
    add_skill("other/plain")
    Path("other/skillreducer.toml").write_text("stages = ['description']")
    Path("other/linked").mkdir()
    Path("other/linked/SKILL.md").symlink_to(repo / SKILL)
    assert len(compress_project(".").skills) == 2
    assert not references()
