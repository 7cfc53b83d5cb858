"""The cache, the cap and the counts."""

import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import pytest

from skillreducer.commands.model_options import print_estimate
from skillreducer.errors import UsageError
from skillreducer.models.concurrency import run_all, run_each
from skillreducer.models.model import Spending, open_model
from skillreducer.models.prices import flat_price, listed_price
from skillreducer.models.seam import ModelError, Reply
from skillreducer.models.spending import CapReached
from skillreducer.models.usage import Metered, Tally
from tests.models.questions import QUESTION, YES, Verdict
from tests.models.servers import DROP, Answer, FakeOpenAI, in_turn

QUESTIONS = [replace(QUESTION, label=str(number)) for number in range(12)]


def test_a_rerun_is_free_and_meters_the_same(start):
    server = start(FakeOpenAI, in_turn("not JSON", YES))
    for spent, cap in [(Tally(2, 0, 200, 20), None), (Tally(cached_calls=1), 0)]:
        model = open_model(server.spec, spending=Spending(max_tokens=cap))
        skill = Metered(model)
        assert Metered(skill).ask(QUESTION, Verdict) == Verdict("yes")
        assert model.usage.total == spent
        assert skill.usage.by_purpose == {"check": Tally(2, 0, 200, 20)}
    assert len(server.calls) == 2


def test_metered_counts_for_any_asker():
    class Plain:
        def ask(self, question, shape):
            return "one two three"

    skill = Metered(Plain())
    skill.ask(QUESTION, str)
    assert skill.usage.total == Tally(1, 0, 12, 3)


def test_answers_are_not_shared_between_questions_or_models(start):
    server = start(FakeOpenAI, lambda call: str(call.number))
    model = open_model(server.spec)
    variants = [replace(QUESTION, **{name: "x"}) for name in ("purpose", "instructions", "material", "label")]
    assert [model.ask(question, str) for question in (QUESTION, *variants, QUESTION)] == list("012340")
    assert open_model(server.spec.replace("fake", "other")).ask(QUESTION, str) == "5"


def test_a_damaged_cache_entry_is_asked_again(start, tmp_path):
    server = start(FakeOpenAI, in_turn("first", "second"))
    open_model(server.spec, cache_dir=tmp_path).ask(QUESTION, str)
    [entry] = (tmp_path / "answers").iterdir()
    entry.write_bytes(b'{"text": "\xff')
    assert open_model(server.spec, cache_dir=tmp_path).ask(QUESTION, str) == "second"


def test_an_unusable_cache_stops_the_run_before_any_spending(start, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot keep answers"):
        open_model(start(FakeOpenAI, in_turn("ok")).spec, cache_dir=tmp_path / "file")


def test_threads_with_one_question_pay_once(start):
    server = start(FakeOpenAI, lambda call: time.sleep(0.05) or str(call.number))
    assert run_all([partial(open_model(server.spec).ask, QUESTION, str)] * 6) == ["0"] * 6


def test_nested_work_keeps_to_the_limit_on_calls(start):
    open_calls, seen = [], []
    pair = threading.Barrier(2, timeout=20)

    def script(call):
        open_calls.append(call)
        seen.append(len(open_calls))
        pair.wait()
        time.sleep(0.01)
        open_calls.remove(call)
        return "ok"

    model = open_model(start(FakeOpenAI, script).spec, concurrency=2)
    asks = [partial(model.ask, question, str) for question in QUESTIONS]
    assert run_all([partial(run_all, asks[:6]), partial(run_all, asks[6:])]) == [["ok"] * 6] * 2
    assert max(seen) == 2


@pytest.mark.parametrize("cap", [{"max_tokens": 3000}, {"max_dollars": 0.003}])
def test_a_shared_cap_holds_under_concurrency(start, cap):
    server = start(FakeOpenAI, lambda call: Answer("ok", input_tokens=300, output_tokens=call.max_tokens))
    spending = Spending(**cap)
    models = [open_model(server.spec, spending=spending, price=flat_price(1, 1)) for _ in range(2)]
    outcomes = [outcome for _, outcome in run_each(lambda q: models[int(q.label) % 2].ask(q, str), QUESTIONS)]
    # Each call holds about 1,050 tokens and uses 500: a fifth could pass 3,000.
    assert outcomes.count("ok") == len(server.calls) == 4
    assert sum(isinstance(outcome, CapReached) for outcome in outcomes) == 8
    assert spending.spent.tokens == 2000


def test_a_call_that_may_have_been_billed_counts_against_the_cap(start):
    server = start(FakeOpenAI, in_turn(DROP))
    with pytest.raises(ModelError, match="cap of 1,500 tokens"):
        open_model(server.spec, spending=Spending(max_tokens=1500)).ask(QUESTION, str)
    assert len(server.calls) == 1


def test_a_dollar_cap_needs_a_price(start):
    with pytest.raises(UsageError, match="--price"):
        open_model(start(FakeOpenAI, in_turn("ok")).spec, spending=Spending(max_dollars=5))


def test_listed_prices_know_the_prompt_cache_and_the_host():
    price = listed_price("claude-haiku-4-5", "https://api.anthropic.com")
    assert price(Reply("", 1000, 1000)) == pytest.approx(0.006)
    assert price(Reply("", 1000, 0, cache_read_tokens=1000)) == pytest.approx(0.0001)
    assert price(Reply("", 1000, 0, cache_write_tokens=1000)) == pytest.approx(0.00125)
    assert listed_price("gpt-5", "http://localhost:8080/v1") is None
    assert listed_price("no-such-model", "https://api.openai.com/v1") is None


def test_estimate(start, capsys):
    spec = start(FakeOpenAI, in_turn("ok")).spec
    print_estimate(open_model(spec, price=flat_price(3, 15)), 1_000_000, 100_000)
    assert "1,000,000 input and 100,000 output tokens, about $4.50" in capsys.readouterr().err
    print_estimate(open_model(spec), 1, 1)
    assert "price unknown" in capsys.readouterr().err


def test_a_rerun_from_the_cache_loads_no_sdk(start, tmp_path):
    spec = start(FakeOpenAI, in_turn("ok")).spec
    open_model(spec, cache_dir=tmp_path).ask(QUESTION, str)
    program = (
        "import sys, pathlib\n"
        "from skillreducer.models.model import open_model\n"
        "from skillreducer.models.seam import Question\n"
        f"print(open_model({spec!r}, cache_dir=pathlib.Path({str(tmp_path)!r})).ask({QUESTION!r}, str))\n"
        "print({'openai', 'genai_prices'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["ok", "set()"]
