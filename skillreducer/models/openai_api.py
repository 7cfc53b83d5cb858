"""Chat Completions through OpenAI's SDK: OpenAI itself and every compatible server."""

from dataclasses import replace
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from skillreducer.models.endpoint import Endpoint
from skillreducer.models.failures import RequestRejected, explain_status, explained_failures
from skillreducer.models.http import Fallbacks, client_settings
from skillreducer.models.prompt import counted_reply, digest, instructions_with_format, sendable
from skillreducer.models.seam import Question, Reply, TransientError
from skillreducer.models.shapes import Schema, strict_schema
from skillreducer.skill.tokens import count

SMALLEST_CONTEXT = 2000


class OpenAIProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = openai.OpenAI(**client_settings(endpoint))
        self._fallbacks = Fallbacks()
        # Some compatible servers ignore the newer name, and would then write without limit.
        self._limit_name = "max_completion_tokens" if endpoint.official else "max_tokens"

    def generate(self, question: Question, schema: Schema | None) -> Reply:
        ways: list[dict[str, Any]] = [{}]
        if schema:
            ways.insert(0, {"response_format": {"type": "json_object"}})
            if strict := strict_schema(schema):
                described = {"name": "answer", "strict": True, "schema": strict}
                ways.insert(0, {"response_format": {"type": "json_schema", "json_schema": described}})
        return self._fallbacks.send(question.purpose, ways, lambda way: self._send(question, schema, way))

    def _send(self, question: Question, schema: Schema | None, way: dict[str, Any]) -> Reply:
        limit_name = self._limit_name
        options: dict[str, Any] = way | {limit_name: question.max_tokens}
        if self._endpoint.official:
            options |= {"store": False, "prompt_cache_key": digest(question.instructions)[:32]}
        try:
            with explained_failures(self._endpoint, openai.APIError):
                completion = self._client.chat.completions.create(
                    model=self._endpoint.model,
                    messages=[
                        # The schema is spelled out too: many servers never show theirs to the model.
                        {"role": "system", "content": instructions_with_format(question, schema)},
                        {"role": "user", "content": question.material},
                    ],
                    **options,
                )
                return self._read(completion, question, schema)
        except RequestRejected as error:
            if limit_name != "max_tokens" or "max_completion_tokens" not in str(error):
                raise
        self._limit_name = "max_completion_tokens"
        return self._send(question, schema, way)

    def _read(self, completion: ChatCompletion, question: Question, schema: Schema | None) -> Reply:
        # OpenRouter has sent its 200 by the time that a provider fails, so the status is in the body.
        if not completion.choices and isinstance(error := getattr(completion, "error", None), dict):
            code = error.get("code")
            failure = explain_status(self._endpoint, code if isinstance(code, int) else 200, error)
            if isinstance(failure, TransientError):
                failure.maybe_billed = True
            raise failure
        choice = completion.choices[0]
        text, usage = sendable(choice.message.content or ""), completion.usage
        if usage and usage.prompt_tokens:
            details = usage.prompt_tokens_details
            reply = Reply(
                text,
                usage.prompt_tokens,
                # Gemini counts thinking in the total alone.
                max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens),
                (details and details.cached_tokens) or 0,
                (details and details.cache_write_tokens) or 0,
            )
            if _was_cut(question, usage.prompt_tokens):
                return replace(reply, ending="overflowed")
        else:
            reply = counted_reply(question, schema, text)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return replace(reply, ending="refused")
        if choice.finish_reason == "length":
            return replace(reply, ending="truncated")
        if str(choice.finish_reason) in ("error", "abort", "insufficient_system_resource"):
            raise TransientError(f"{self._endpoint.host} broke off its reply", maybe_billed=True)
        return reply


def _was_cut(question: Question, received: int) -> bool:
    """Ollama halves a long prompt and says nothing; a check of half a skill would prove nothing."""
    sent = question.instructions + question.material
    return received >= SMALLEST_CONTEXT and received < 0.6 * count(sent, "o200k_base")
