"""Anthropic's Messages API, through its SDK."""

from dataclasses import replace

import anthropic

from skillreducer.models.endpoint import Endpoint
from skillreducer.models.failures import explained_failures
from skillreducer.models.http import Fallbacks, client_settings
from skillreducer.models.prompt import instructions_with_format, sendable
from skillreducer.models.seam import Question, Reply, TransientError
from skillreducer.models.shapes import Schema, strict_schema


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = anthropic.Anthropic(**client_settings(endpoint))
        self._fallbacks = Fallbacks()

    def generate(self, question: Question, schema: Schema | None) -> Reply:
        strict = schema and strict_schema(schema)
        return self._fallbacks.send(
            question.purpose,
            [strict, None] if strict else [None],
            lambda way: self._send(question, schema, way),
        )

    def _send(self, question: Question, schema: Schema | None, enforced: Schema | None) -> Reply:
        system = question.instructions if enforced else instructions_with_format(question, schema)
        output: anthropic.types.OutputConfigParam | anthropic.Omit = anthropic.omit
        if enforced:
            output = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(enforced)}}
        with explained_failures(self._endpoint, anthropic.APIError):
            # Streamed, because the API drops a silent connection before a long answer is done.
            with self._client.messages.stream(
                model=self._endpoint.model,
                max_tokens=question.max_tokens,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                # The API rejects a blank message.
                messages=[
                    {"role": "user", "content": question.material if question.material.strip() else "(none)"}
                ],
                output_config=output,
            ) as stream:
                message = stream.get_final_message()
            read = message.usage.cache_read_input_tokens or 0
            written = message.usage.cache_creation_input_tokens or 0
            text = sendable("".join(block.text for block in message.content if block.type == "text"))
            reply = Reply(
                text, message.usage.input_tokens + read + written, message.usage.output_tokens, read, written
            )
        match message.stop_reason:
            case None:
                raise TransientError(f"the call to {self._endpoint.host} broke off", maybe_billed=True)
            case "max_tokens":
                return replace(reply, ending="truncated")
            case "refusal":
                return replace(reply, ending="refused")
            case "model_context_window_exceeded":
                return replace(reply, ending="overflowed")
            case "schema_enforcement_failed":
                return replace(reply, text="")
        return reply
