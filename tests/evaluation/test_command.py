import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from skillreducer.commands.main import main
from skillreducer.errors import UsageError
from skillreducer.evaluation import read_results, run_label, summarise, to_json
from tests.agent.tool_server import ToolServer
from tests.evaluation.world import BODY, reply, write_skill
from tests.models.servers import Answer, FakeAnthropic, FakeOpenAI, Fault

QUICK = ("--tasks", 1, "--repeats", 1, "--no-triggers")
MARKUP = "<img src=x><script>document.title='ran'</script>\x1b[31m"


def literal(call):
    return reply(call.material)


@pytest.fixture
def evaluate(tmp_path):
    old = write_skill(tmp_path / "old", body=f"{BODY}RULE {MARKUP}\n")
    new = write_skill(tmp_path / "new", body=BODY.replace("200", "500"))

    def run(*arguments):
        arguments = ["evaluate", new, "--original", old, *arguments]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_two_families_a_threshold_and_a_free_rerun(evaluate, tmp_path):
    with FakeOpenAI(literal) as one, FakeAnthropic(literal) as two:
        models = ("--model", one.spec, "--model", two.spec, "--tasks", 2)
        first = evaluate(*models, "--scores", tmp_path / "scores.json", "--html", tmp_path / "page.html")
        calls = len(one.calls) + len(two.calls)
        second = evaluate(*models, "--min-retention", 0.95)
        assert len(one.calls) + len(two.calls) == calls
    assert (first.exit_code, second.exit_code) == (0, 1)
    assert first.stdout == second.stdout and "Tasks: all models" in first.stdout
    assert re.search(r"refund-desk +anthropic:fake +compressed +regressed", first.stdout)
    assert "100% to 0%  ask a manager above 200 euros" in first.stdout
    assert "retention 0.750 is below 0.95" in second.stderr

    text = (tmp_path / "scores.json").read_text()
    assert not re.search(r"euros|manager|money|gifts|127\.0|/tmp", text)
    results = read_results(tmp_path / "scores.json")
    assert to_json(results, summarise(results)) == text.strip()
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page


def test_exchange_writes_all_pending_questions_under_opaque_codes(evaluate, tmp_path):
    folder, rounds = tmp_path / "exchange", []
    arguments = ("--model", f"exchange:{folder}", "--repeats", 1, "--baseline", "rewrite", "--json")
    while (result := evaluate(*arguments)).exit_code == 4:
        requests = sorted((folder / "requests").iterdir())
        rounds.append([request.name for request in requests])
        for request in requests:
            answer = reply(request.read_text())
            name = f"{request.stem}.md" if isinstance(answer, str) else f"{request.stem}.json"
            (folder / "answers" / name).write_text(answer if isinstance(answer, str) else json.dumps(answer))
        assert len(rounds) < 6
    assert sum(name.startswith("act-") for name in rounds[0]) == 3 * 4
    assert sum(name.startswith(f"act-{run_label('compressed', 1)}-") for name in rounds[0]) == 3
    assert sum(name.startswith("grade-") for names in rounds for name in names) == 3
    assert result.exit_code == 0 and len(json.loads(result.stdout)["executions"]) == 3 * 5


@pytest.mark.parametrize("bad", ["uh", Answer(ending="refused"), Answer("{", ending="truncated")])
def test_a_bad_turn_is_a_failed_run_and_stays_one(evaluate, bad):
    with (
        FakeOpenAI(lambda call: bad if "500" in call.material else literal(call)) as tiny,
        FakeOpenAI(literal) as judge,
    ):
        arguments = ("--model", tiny.spec, "--judge", judge.spec, *QUICK, "--json")
        result = evaluate(*arguments)
        calls = len(tiny.calls)
        assert evaluate(*arguments).stdout == result.stdout and len(tiny.calls) == calls
    assert len(judge.calls) == 1 and result.exit_code == 0
    row = next(
        row for row in json.loads(result.stdout)["summary"]["executions"] if row["condition"] == "compressed"
    )
    assert (row["failed_runs"], row["score"]["value"]) == (1, 0)


def test_a_skill_too_long_for_the_context_is_a_failed_run(evaluate):
    with FakeOpenAI(lambda call: Fault(413) if "500" in call.material else literal(call)) as server:
        results = json.loads(evaluate("--model", server.spec, *QUICK, "--json").stdout)
    assert [run["condition"] for run in results["executions"] if "error" in run] == ["compressed"]


def test_an_outage_or_the_cap_is_not_scored(evaluate):
    with FakeOpenAI(lambda call: Fault(400) if "500" in call.material else literal(call)) as server:
        for cap in (("--max-tokens", 1), ()):
            result = evaluate("--model", server.spec, *QUICK, "--json", *cap)
            results = json.loads(result.stdout)
            assert (result.exit_code, results["executions"], len(results["skipped"])) == (3, [], 1)


@pytest.mark.parametrize(
    "arguments",
    [
        ("--variant", "nameless"),
        ("--variant", "original={tmp}/old"),
        ("--variant", "compressed={tmp}/old"),
        ("--html", "{tmp}/missing/page.html"),
        ("--tasks", "0", "--no-triggers"),
        ("--harness", "opencode"),
    ],
)
def test_wrong_usage_asks_nothing(evaluate, tmp_path, arguments):
    result = evaluate("--model", f"exchange:{tmp_path}/x", *(a.format(tmp=tmp_path) for a in arguments))
    assert result.exit_code == 2 and not list(tmp_path.glob("x/requests/*"))


@pytest.mark.external
def test_the_page_in_a_browser(evaluate, tmp_path):
    with FakeOpenAI(literal) as server:
        evaluate("--model", server.spec, "--html", tmp_path / "page.html")
    browser = ["chromium", "--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [
        *browser,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        (tmp_path / "page.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert "<title>Skill evaluation</title>" in dom and "<img" not in dom
    assert dom.count("<circle") == 4 and dom.count("<section>") == 3 * 3 * 4


@pytest.mark.external
def test_triggering_in_opencode(tmp_path):
    def script(call):
        if "<skill_content" not in call.material and "Handles money back, returns" in call.material:
            return {"tool": "skill", "input": {"name": "refund-desk"}}
        return "Done."

    old, new = write_skill(tmp_path / "old"), write_skill(tmp_path / "new", description="Desk.")
    (old / "refund-desk/evals/trigger-evals.json").write_text('[{"query": "Money", "should_trigger": true}]')
    with ToolServer(script) as server:
        options = [
            "--model",
            server.spec,
            "--harness",
            "opencode",
            "--tasks",
            "0",
            "--repeats",
            "1",
            "--json",
        ]
        result = CliRunner().invoke(main, ["evaluate", str(new), "--original", str(old), *options])
    scores = {row["condition"]: row["score"] for row in json.loads(result.stdout)["routings"]}
    assert scores == {"name-only": 0, "original": 1, "original-again": 1, "compressed": 0}


def test_results_open_as_users_save_them(evaluate, tmp_path):
    with FakeOpenAI(literal) as server:
        printed = evaluate("--model", server.spec, *QUICK, "--json").stdout
    file = tmp_path / "results.json"
    file.write_text(printed, "utf-8-sig")
    assert read_results(file).skills[0].id == "refund-desk"
    file.write_text(printed, "utf-16")
    with pytest.raises(UsageError, match="not UTF-8"):
        read_results(file)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_results_open_though_a_folder_name_is_not_utf8(evaluate, tmp_path):
    (tmp_path / "new/refund-desk").rename(tmp_path / "new/caf\udce9")
    with FakeOpenAI(literal) as server:
        evaluate("--model", server.spec, *QUICK, "--scores", tmp_path / "scores.json")
    assert read_results(tmp_path / "scores.json").skills[0].id == "caf\\udce9"


def test_a_threshold_with_nothing_to_check_says_so(tmp_path):
    with FakeOpenAI(literal) as server:
        arguments = ["evaluate", write_skill(tmp_path), "--model", server.spec, *QUICK, "--min-retention", 1]
        result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0 and "--min-retention checks nothing" in result.stderr


def test_exchange_needs_no_cache_folder(evaluate, tmp_path):
    (tmp_path / "file").touch()
    result = evaluate("--model", f"exchange:{tmp_path}/x", *QUICK, "--cache-dir", tmp_path / "file/cache")
    assert result.exit_code == 4
