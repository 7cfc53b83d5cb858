import json
import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from skillreducer.commands.main import main
from skillreducer.models.openai_api import OpenAIProvider
from skillreducer.skill.skill import read_skill
from tests.model_engine.world import SHORT, TEXT, TIGHT_RULE, Scripted, install, skill
from tests.models.llama import llama_spec  # noqa: F401
from tests.models.servers import Answer, FakeAnthropic, FakeOpenAI, Fault


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def files(folder):
    return dict(read_skill(folder / "SKILL.md").files)


@pytest.fixture
def folder(tmp_path):
    return install(tmp_path / "skills" / "releaser")


@pytest.mark.parametrize("server_class", [FakeAnthropic, FakeOpenAI])
def test_each_sdk_compresses_once_and_restore_undoes_it(server_class, folder):
    with server_class(Scripted().serve) as server:
        done = run("compress", folder, "--model", server.spec)
        assert done.exit_code == 0, done.output
        assert re.search(r"Estimate for .* [1-9][\d,]+ input", done.stderr)
        assert "paid back after" in done.stderr
        assert TIGHT_RULE in (folder / "SKILL.md").read_text()
        compressed = files(folder)
        assert run("restore", folder).exit_code == 0
        assert files(folder) == dict(skill().files)
        run("compress", folder, "--model", server.spec)
        assert (files(folder), len(server.calls)) == (compressed, 10)


@pytest.mark.parametrize("server_class", [FakeAnthropic, FakeOpenAI])
@pytest.mark.parametrize(
    ("outcome", "code"), [(Answer(ending="refused"), 3), ("not JSON", 3), (Fault(401), 2)]
)
def test_a_fault_leaves_the_skill_as_it_was(server_class, outcome, code, folder):
    with server_class(lambda call: outcome) as server:
        assert run("compress", folder, "--model", server.spec).exit_code == code
    assert files(folder) == dict(skill().files)


def test_exchange_asks_independent_questions_together(folder, tmp_path):
    exchange, rounds = tmp_path / "exchange", []
    while (done := run("compress", folder, "--model", f"exchange:{exchange}")).exit_code == 4:
        assert files(folder) == dict(skill().files)
        rounds.append([])
        for request in sorted((exchange / "requests").iterdir()):
            purpose = request.name.partition("-releaser-")[0]
            answer = Scripted().answer(purpose, request.read_text().partition("## Material")[2])
            (exchange / "answers" / f"{request.stem}.json").write_text(json.dumps(answer))
            rounds[-1].append(purpose)
        assert len(rounds) < 9
    assert done.exit_code == 0
    assert rounds == [
        ["compress", "describe"],
        ["faithfulness", "route", "task-write"],
        ["task-run-compressed"] * 3,
        ["task-run-compressed"],
        ["task-grade"],
    ]
    assert read_skill(folder / "SKILL.md").description == SHORT


def test_model_options_need_a_model(folder):
    assert run("compress", folder, "--no-behaviour-gate").exit_code == 2


@pytest.mark.external
def test_a_model_too_weak_to_compress_damages_nothing(llama_spec, tmp_path, monkeypatch):  # noqa: F811
    # It can ramble for many minutes, and the server lets a request's output limit override its own.
    generate = OpenAIProvider.generate
    monkeypatch.setattr(
        OpenAIProvider,
        "generate",
        lambda self, question, schema: generate(self, replace(question, max_tokens=300), schema),
    )
    source = skill(TEXT.partition("## Publishing")[0])
    folder = install(tmp_path / "releaser", source)
    for stage in ("body", "description"):
        done = run("compress", folder, "--model", llama_spec, "--only", stage, "--json")
        assert done.exit_code in (0, 3)
        assert re.search(r"[1-9]\d* calls? and", done.stderr)
        assert files(folder) == dict(source.files)
