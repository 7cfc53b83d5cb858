"""What the two SDKs share: a connection that leaks no key, and plainer ways of asking to fall back on."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import httpx2

from skillreducer.errors import UsageError
from skillreducer.models.endpoint import Endpoint
from skillreducer.models.failures import RequestRejected
from skillreducer.models.seam import Reply

T = TypeVar("T")

TIMEOUT = 900.0

_PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "content-length",
    "content-type",
    "user-agent",
}
_ACCOUNT_HEADERS = {"openai-organization", "openai-project"}


def client_settings(endpoint: Endpoint) -> dict[str, Any]:
    """Arguments for either SDK's client that leave nothing to its environment variables."""
    allowed = _PLAIN_HEADERS | (_ACCOUNT_HEADERS if endpoint.official else set())

    def set_headers(request: httpx2.Request) -> None:
        # Both SDKs add headers from the environment (*_CUSTOM_HEADERS), meant for some other host.
        for name in set(request.headers) - allowed:
            del request.headers[name]
        request.headers["host"] = request.url.netloc.decode()
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"

    try:
        # A proxy is no way to this machine.
        client = httpx2.Client(
            follow_redirects=False, event_hooks={"request": [set_headers]}, trust_env=not endpoint.local
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
        raise UsageError(f"the proxy or certificate variables cannot be used: {error}") from None
    return {
        "base_url": endpoint.base_url,
        "api_key": "replaced-in-set-headers",
        "max_retries": 0,
        "timeout": httpx2.Timeout(TIMEOUT, connect=10),
        "http_client": client,
    }


class Fallbacks:
    """Tries ways of asking from the strictest down, and remembers for each purpose which one passed."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, int], int] = {}

    def send(self, purpose: str, ways: Sequence[T], send: Callable[[T], Reply]) -> Reply:
        # Servers word "no such response format" in many ways, and a rejected request is free.
        index = self._first.get((purpose, len(ways)), 0)
        while True:
            try:
                reply = send(ways[index])
            except RequestRejected:
                index += 1
                if index == len(ways):
                    raise
            else:
                self._first[purpose, len(ways)] = index
                return reply
