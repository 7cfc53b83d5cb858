"""Both real SDKs against loopback servers."""

import json
import os
import threading
from dataclasses import replace

import msgspec
import pytest

from skillreducer.errors import UsageError
from skillreducer.models import caller, endpoint, http
from skillreducer.models.model import open_model
from skillreducer.models.seam import ModelError
from tests.models.questions import QUESTION, YES, Verdict
from tests.models.servers import DROP, Answer, FakeAnthropic, FakeOpenAI, Fault, in_turn


def test_structured_answer(serve):
    server = serve(in_turn(Answer('{"verdict": "no"}', input_tokens=300, cache_read_tokens=200)))
    model = open_model(server.spec)
    assert model.ask(QUESTION, Verdict) == Verdict("no")
    [call] = server.calls
    assert (call.material, call.max_tokens) == (QUESTION.material, 200)
    assert call.instructions.startswith(QUESTION.instructions)
    assert call.schema["required"] == ["verdict", "missing"]
    assert call.schema["additionalProperties"] is False
    spent = model.usage.by_purpose["check"]
    assert (spent.calls, spent.input_tokens, spent.output_tokens, spent.dollars) == (1, 300, 10, None)


def test_free_text_and_unsendable_material(serve):
    server = serve(in_turn("Voilà {not json"))
    assert open_model(server.spec).ask(replace(QUESTION, material="a\udcffb"), str) == "Voilà {not json"
    assert (server.calls[0].schema, server.calls[0].material) == (None, "a?b")


def test_a_shape_that_cannot_be_enforced_is_spelled_out(serve):
    class Scores(msgspec.Struct):
        scores: dict[int, float]

    server = serve(in_turn({"scores": {"1": 0.5}}))
    assert open_model(server.spec).ask(QUESTION, Scores) == Scores({1: 0.5})
    assert server.calls[0].schema is None
    assert '"scores"' in server.calls[0].instructions


@pytest.mark.parametrize(
    "fault",
    [
        Fault(429),
        Fault(500),
        Fault(529),
        Fault(502, raw="<html>Bad gateway</html>"),
        Fault(200, raw="<html>Welcome</html>"),
        Fault(200, raw="{}"),
        DROP,
        Answer('{"verdict": "no"}', "broken"),
        Answer('{"verdict": "no"}', "truncated"),
        "",
        {"verdict": "maybe"},
    ],
    ids=str,
)
def test_one_fault_is_retried(serve, fault):
    server = serve(in_turn(fault, YES))
    assert open_model(server.spec).ask(QUESTION, Verdict) == Verdict("yes")
    assert len(server.calls) == 2


@pytest.mark.parametrize(
    ("fault", "cause", "calls"),
    [
        (Fault(429, "slow down"), "rate limit.*slow down", 5),
        (Fault(503), "503", 5),
        (DROP, "broke off", 2),
        (Answer(ending="refused"), "refused", 1),
        (Answer("{", "truncated"), "cut off", 2),
        ("Yes, it is.", "0 JSON objects", 3),
        (Fault(400, "prompt is too long: 300000 tokens > 200000 maximum"), "too long", 1),
        (Fault(400, "This model's maximum context length is 8192 tokens"), "too long", 1),
        (Fault(400, "The input token count (9) exceeds the maximum number of tokens allowed"), "too long", 1),
        (Fault(400, "the request exceeds the available context size"), "too long", 1),
        (Fault(400, "Range of input length should be [1, 30720]"), "too long", 1),
        (Fault(400, "The prompt (length 9000) is longer than the maximum model length"), "too long", 1),
        (Fault(400, "This model's maximum prompt length is 131072"), "too long", 1),
        (Fault(400, "Please reduce the length of the messages or completion"), "too long", 1),
        (Fault(400, "Your request exceeded model token limit: 8192"), "too long", 1),
        (Fault(413), "too long", 1),
        (Fault(402, "reason: in_flight_budget_exhausted"), "rate limit", 5),
        (Fault(403, "Request blocked: prompt injection patterns detected"), "injection", 1),
        (Fault(403, "Your input was flagged"), "flagged", 1),
        (Fault(429, "insufficient_quota, see /model-studio/error-code#token-limit"), "rate limit", 5),
    ],
    ids=str,
)
def test_a_lasting_fault_fails_one_question_with_its_cause(serve, fault, cause, calls):
    server = serve(in_turn(fault))
    model = open_model(server.spec)
    with pytest.raises(ModelError, match=cause):
        model.ask(QUESTION, Verdict)
    assert len(server.calls) == calls
    server.script = in_turn(YES)
    assert model.ask(QUESTION, Verdict) == Verdict("yes")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(401, "Incorrect API key provided: sk-mine"), "SKILLREDUCER_API_KEY"),
        (Fault(400, "API key not valid. Please pass a valid API key."), "SKILLREDUCER_API_KEY"),
        (Fault(429, "insufficient_quota"), "cannot pay"),
        (Fault(400, "Your credit balance is too low"), "cannot pay"),
        (Fault(400, "You have reached your specified API usage limits."), "cannot pay"),
        (Fault(400, raw='{"error": {"code": "Arrearage", "message": "Access denied"}}'), "cannot pay"),
        (Fault(402), "cannot pay"),
        (Fault(403, "Budget limit exceeded"), "cannot pay"),
        (Fault(403), "SKILLREDUCER_API_KEY"),
        (Fault(404, "no such model"), "model's name"),
        (Fault(400, "x/y is not a valid model ID"), "model's name"),
        (Fault(400, "Model Not Exist"), "model's name"),
    ],
    ids=str,
)
def test_a_wrong_key_or_name_stops_every_later_call(serve, monkeypatch, fault, cause):
    monkeypatch.setenv("SKILLREDUCER_API_KEY", "sk-mine")
    server = serve(in_turn(fault))
    model = open_model(server.spec)
    for label in "ab":
        with pytest.raises(UsageError, match=cause) as raised:
            model.ask(replace(QUESTION, label=label), Verdict)
        assert "sk-mine" not in str(raised.value)
    assert len(server.calls) == 1


def test_timeout(serve, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 0.05)
    released = threading.Event()
    server = serve(lambda call: released.wait() and DROP)
    with pytest.raises(ModelError, match=r"timed out.*2 tries"):
        open_model(server.spec).ask(QUESTION, str)
    released.set()


def test_retry_after_is_followed_within_a_limit(serve, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    in_header = [Fault(429, headers={"retry-after": seconds}) for seconds in ("7", "86400")]
    server = serve(in_turn(*in_header, Fault(429, "Please retry in 18.9s."), "ok"))
    assert open_model(server.spec).ask(QUESTION, str) == "ok"
    assert waits == [7, caller.LONGEST_WAIT, 18.9]


def test_a_dead_server_gets_fewer_tries_after_the_first_question(serve):
    server = serve(in_turn(Fault(503)))
    model = open_model(server.spec)
    for tries in (5, 2):
        with pytest.raises(ModelError, match=f"{tries} tries"):
            model.ask(QUESTION, str)


def test_retries_say_what_was_wrong_or_give_more_room(serve):
    server = serve(in_turn({"verdict": "maybe"}, Answer("{", "truncated"), YES))
    open_model(server.spec).ask(QUESTION, Verdict)
    assert "'maybe'" in server.calls[1].instructions
    assert [call.max_tokens for call in server.calls] == [200, 200, 4096]


def test_a_server_without_response_formats(serve):
    def script(call):
        if {"response_format", "output_config"} & call.body.keys():
            return Fault(400, "This type is unavailable now")
        assert '"verdict"' in call.instructions
        return 'Here it is:\n```json\n{"verdict": "yes"}\n```'

    server = serve(script)
    model = open_model(server.spec)
    assert model.ask(QUESTION, Verdict) == Verdict("yes")
    before = len(server.calls)
    assert model.ask(replace(QUESTION, label="again"), Verdict) == Verdict("yes")
    assert len(server.calls) == before + 1


def test_a_server_that_wants_the_newer_limit_name(start):
    fault = Fault(400, "Use 'max_completion_tokens' instead.")
    server = start(FakeOpenAI, lambda call: fault if "max_tokens" in call.body else YES)
    open_model(server.spec).ask(QUESTION, Verdict)
    assert (server.calls[1].body["max_completion_tokens"], bool(server.calls[1].schema)) == (200, True)


def test_thinking_that_shows_only_in_the_total_counts_as_output(start):
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 425}
    reply = {"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}], "usage": usage}
    model = open_model(start(FakeOpenAI, in_turn(Fault(200, raw=json.dumps(reply)))).spec)
    assert model.ask(QUESTION, str) == "ok"
    assert (model.usage.total.input_tokens, model.usage.total.output_tokens) == (20, 405)


def test_a_prompt_cut_silently_by_the_server_is_no_answer(start):
    server = start(FakeOpenAI, in_turn(Answer("all kept", input_tokens=2050)))
    with pytest.raises(ModelError, match="too long"):
        open_model(server.spec).ask(replace(QUESTION, material="rule " * 4200), str)


def test_the_official_hosts_get_their_own_key_and_prompt_caching(start, monkeypatch):
    monkeypatch.setenv("SKILLREDUCER_API_KEY", "custom")
    bodies = {}
    for server in (start(FakeAnthropic, in_turn("ok")), start(FakeOpenAI, in_turn("ok"))):
        monkeypatch.setitem(endpoint.OFFICIAL_URLS, server.api, server.url)
        monkeypatch.setenv(f"{server.api.upper()}_API_KEY", f" {server.api}-key\n")
        open_model(f"{server.api}:fake").ask(QUESTION, str)
        assert server.calls[0].headers["authorization"] == f"Bearer {server.api}-key"
        bodies[server.api] = server.calls[0].body
    assert bodies["anthropic"]["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert {"prompt_cache_key", "max_completion_tokens"} <= bodies["openai"].keys()
    assert bodies["openai"]["store"] is False


@pytest.mark.parametrize("custom_key", ["", "custom"])
@pytest.mark.parametrize("url_from_environment", [False, True])
def test_no_provider_secret_reaches_a_custom_url(serve, monkeypatch, custom_key, url_from_environment):
    server = serve(in_turn("ok"))
    for api in ("ANTHROPIC", "OPENAI"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{api}_{name}", "secret")
        monkeypatch.setenv(f"{api}_CUSTOM_HEADERS", "Authorization: Bearer secret\nX-Api-Key: secret")
    monkeypatch.setenv("SKILLREDUCER_API_KEY", custom_key)
    # Should the variable ever be ignored, the call must still stay on this machine.
    monkeypatch.setitem(endpoint.OFFICIAL_URLS, server.api, f"{server.url}/official")
    if url_from_environment:
        monkeypatch.setenv(f"{server.api.upper()}_BASE_URL", server.url)
    model = open_model(f"{server.api}:fake" if url_from_environment else server.spec)
    model.ask(QUESTION, str)
    assert model.spec == server.spec
    assert "secret" not in str(server.calls)
    assert server.calls[0].headers.get("authorization") == (f"Bearer {custom_key}" if custom_key else None)


def test_a_redirect_is_not_followed(serve):
    other = serve(in_turn("ok"))
    server = serve(in_turn(Fault(307, headers={"location": other.url.removesuffix("/v1") + other.path})))
    with pytest.raises(UsageError, match="redirects"):
        open_model(server.spec).ask(QUESTION, str)
    assert other.calls == []


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gpt-5", "names no model"),
        ("gemini:pro", "names no model"),
        ("exchange:", "names no model"),
        ("anthropic:claude-haiku-4-5", "ANTHROPIC_API_KEY"),
        ("openai:gpt-5", "OPENAI_API_KEY"),
        ("openai:@http://localhost/v1", "lacks the model's name"),
        ("openai:m@localhost:11434/v1", "must look like"),
        ("openai:m@example.invalid/v1", "must look like"),
        ("openai:m@http://localhost:port/v1", "must look like"),
        ("openai:m@http://me:password@localhost/v1", "no login"),
        ("cmd:no-such-program-anywhere", "cannot find"),
        ("cmd:echo 'open", "cannot read"),
    ],
)
def test_a_wrong_spec_is_explained(spec, cause):
    with pytest.raises(UsageError, match=cause):
        open_model(spec)


@pytest.mark.parametrize("name", ["llama3.2:3b", "@cf/meta/llama-3.1", "claude@20250514"])
def test_model_names_keep_their_punctuation(name):
    found = endpoint.find_endpoint(f"openai:{name}@http://localhost:1/v1/")
    assert (found.model, found.url) == (name, "http://localhost:1/v1")


def test_half_an_emoji_in_a_reply_can_be_stored(serve):
    server = serve(in_turn("cut \ud83d"))
    assert [open_model(server.spec).ask(QUESTION, str) for _ in range(2)] == ["cut ?"] * 2
    assert len(server.calls) == 1


def test_an_anthropic_url_may_end_in_v1(start):
    server = start(FakeAnthropic, in_turn("ok"))
    assert open_model(f"{server.spec}/v1").ask(QUESTION, str) == "ok"


@pytest.mark.parametrize(
    ("error", "raised", "cause"),
    [
        ({"code": 402, "message": "out of credits"}, UsageError, "cannot pay.*out of credits"),
        ({"code": 400, "message": "over the context length"}, ModelError, "too long"),
        ({"code": "server_error", "message": "provider fell over"}, ModelError, "provider fell over"),
    ],
)
def test_an_error_in_the_body_of_a_200_is_explained(start, error, raised, cause):
    server = start(FakeOpenAI, in_turn(Fault(200, raw=json.dumps({"error": error}))))
    with pytest.raises(raised, match=cause):
        open_model(server.spec).ask(QUESTION, str)


def test_a_proxy_that_cannot_be_used_is_named(serve, monkeypatch):
    server = serve(in_turn("ok"))
    monkeypatch.setattr(endpoint.Endpoint, "local", False)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http:", "socks:"))
    with pytest.raises(UsageError, match="proxy"):
        open_model(server.spec).ask(QUESTION, str)
    assert not server.calls
