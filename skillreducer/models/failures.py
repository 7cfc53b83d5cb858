"""What each failure of a call to a server means for the run: stop, try again, or skip the skill."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from skillreducer.errors import SkillReducerError, UsageError
from skillreducer.models.endpoint import Endpoint
from skillreducer.models.seam import ModelError, Overflow, TransientError

_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(invalid|incorrect|valid).api.key", re.IGNORECASE)
_NO_CREDIT = re.compile(
    r"insufficient_quota|spend_limit_reached|credit balance|specified .{0,20}usage limits|arrearage"
    r"|(budget|key) limit exceeded",
    re.IGNORECASE,
)
# Worded as an empty account, but soon over: Qwen's limit for each minute, and OpenRouter's on open calls.
_RATE_LIMIT = re.compile(r"error-code#token-limit|in_flight_budget_exhausted")
# A moderator or guardrail stopped this one text. Other skills may pass.
_BLOCKED = re.compile(r"flagged|request blocked", re.IGNORECASE)
# OpenRouter and DeepSeek answer 400 for these, where others answer 404.
_NO_MODEL = re.compile(r"not a valid model|model not exist", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|input token count|range of input length"
    r"|maximum (prompt|model) length|reduce the length of the messages|exceeded model token limit",
    re.IGNORECASE,
)
# Gemini gives its wait in the body.
_RETRY_IN = re.compile(r"retry in (\d+(?:\.\d+)?)s")


class RequestRejected(ModelError):
    """The server did not accept the request as worded. A plainer one may pass."""


@contextmanager
def explained_failures(endpoint: Endpoint, sdk_error: type[Exception]) -> Iterator[None]:
    """Turn whatever a call raises into an error that says what to do next: stop, retry or skip."""
    try:
        yield
    except (sdk_error, httpx2.HTTPError) as error:
        raise _explain(endpoint, error) from None
    except (ValueError, TypeError, AttributeError, LookupError, AssertionError, RuntimeError) as error:
        # The SDKs do not validate replies, so a body of the wrong form fails in any of these ways.
        raise TransientError(
            f"{endpoint.host} sent something other than a reply in the {endpoint.api} format; check the URL",
            maybe_billed=True,
        ) from error


def _explain(endpoint: Endpoint, error: Exception) -> SkillReducerError:
    response = getattr(error, "response", None)
    if response is None:
        cause = error.__cause__ or error
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return TransientError(f"cannot reach {endpoint.host}: {cause}")
        what = "timed out" if isinstance(cause, httpx2.TimeoutException) else "broke off"
        return TransientError(f"the call to {endpoint.host} {what}", maybe_billed=True)

    detail = getattr(error, "body", None) or error
    return explain_status(endpoint, response.status_code, detail, response.headers.get("retry-after", ""))


def explain_status(endpoint: Endpoint, status: int, detail: object, wait: str = "") -> SkillReducerError:
    body = endpoint.without_key(" ".join(str(detail).split()))
    said = f"{endpoint.host} answered {status}: {body[:400]}"
    if 300 <= status < 400:
        return UsageError(f"{endpoint.host} redirects elsewhere, which is never followed; give the final URL")
    if status in (402, 429) and _RATE_LIMIT.search(body):
        status = 429
    elif status == 402 or (status != 401 and _NO_CREDIT.search(body)):
        return UsageError(f"the account cannot pay: {said}")
    if status == 403 and _BLOCKED.search(body):
        return ModelError(said)
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return UsageError(f"check the key in {endpoint.key_variable}: {said}")
    if status in (404, 405) or (status == 400 and _NO_MODEL.search(body)):
        return UsageError(f"check the model's name and URL: {said}")
    if status == 413 or (status != 429 and _TOO_LONG.search(body)):
        return Overflow(f"too long for the model's context: {said}")
    if status in (400, 422, 501) or (status == 500 and re.search("response_format|schema|grammar", body)):
        return RequestRejected(said)
    if status in (200, 408, 409, 429) or status >= 500:  # 200: an error event in the middle of a stream
        seconds = re.fullmatch(r"(\d+(?:\.\d+)?)", wait) or _RETRY_IN.search(body)
        return TransientError(
            f"rate limit: {said}" if status == 429 else said,
            maybe_billed=status in (200, 504),
            retry_after=float(seconds[1]) if seconds else 0,
        )
    return ModelError(said)
