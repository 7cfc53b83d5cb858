"""Which server a SPEC names, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from skillreducer.errors import UsageError

OFFICIAL_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
CUSTOM_KEY_VARIABLE = "SKILLREDUCER_API_KEY"


@dataclass(frozen=True)
class Endpoint:
    api: str
    model: str
    url: str
    key_variable: str
    key: str = field(repr=False)

    @property
    def official(self) -> bool:
        return self.url == OFFICIAL_URLS[self.api]

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.lower()

    @property
    def local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def base_url(self) -> str:
        """As its SDK takes it. Anthropic's adds /v1 itself, which users often give too."""
        return self.url.removesuffix("/v1") if self.api == "anthropic" else self.url

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "[key]") if self.key else text

    @property
    def spec(self) -> str:
        return f"{self.api}:{self.model}" + ("" if self.official else f"@{self.url}")


def find_endpoint(spec: str) -> Endpoint | None:
    """None for a SPEC that names no server."""
    api, _, target = spec.partition(":")
    if api not in OFFICIAL_URLS:
        return None
    # A model's name may hold an @ too, as in `@cf/meta/llama` or `claude@20250514`.
    model, *given = re.split(r"@(?=\w+://|localhost\b|[\w-]+[.:]\w)", target.strip(), maxsplit=1)
    # The SDKs' own variable is honoured as a custom URL, so the provider's key does not follow it.
    url = (given[0] if given else os.environ.get(f"{api.upper()}_BASE_URL") or OFFICIAL_URLS[api]).strip()
    url = url.rstrip("/")
    _check_url(url)
    if not model:
        raise UsageError(f"{spec!r} lacks the model's name; use {api}:MODEL@URL")
    variable = f"{api.upper()}_API_KEY" if url == OFFICIAL_URLS[api] else CUSTOM_KEY_VARIABLE
    key = os.environ.get(variable, "").strip()
    if not key and variable != CUSTOM_KEY_VARIABLE:
        raise UsageError(f"{spec} needs a key in {variable}; without one, use cmd:COMMAND or exchange:DIR")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds a character that no key has")
    return Endpoint(api, model, url, variable, key)


def _check_url(url: str) -> None:
    # The URL is printed and stored in reports, so it must hold no secret, and is not echoed here.
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        sound = False
    if not sound:
        raise UsageError("the model's URL must look like https://HOST/v1 or http://localhost:PORT/v1")
    if "@" in parts.netloc or parts.query:
        raise UsageError(f"the model's URL may hold no login or query; put the key in {CUSTOM_KEY_VARIABLE}")


def refuse_shared_key(specs: list[str]) -> None:
    """One variable serves every custom URL, so two of them in a run would see each other's key."""
    endpoints = filter(None, map(find_endpoint, specs))
    hosts = sorted({endpoint.host for endpoint in endpoints if endpoint.key and not endpoint.official})
    if len(hosts) > 1:
        raise UsageError(
            f"{CUSTOM_KEY_VARIABLE} would go to both {hosts[0]} and {hosts[1]}; use one such server in a run"
        )
