"""The values in a text that rewording must not lose, change or invent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from skillreducer.body.rules import states_rule
from skillreducer.model_engine.fences import Piece, pieces

_VALUE = re.compile(
    r"`+(?P<code>[^`\n]+)`+"
    r"|\]\((?P<target>[^)\s]+)"
    r"|(?P<url>https?://[^\s<>)\]`\"'|*]*[\w/])"
    r"|(?P<placeholder>\{\{[^{}\n]{1,60}\}\}|\$?\{\w+\}|\$[A-Z_]{2,})"
    r"|(?<![\w./~-])(?P<name>"
    r"--[a-z][\w-]*"  # a flag
    r"|[\w./~-]*\w\.(?:md|txt|json|ya?ml|toml|py|[jt]sx?|sh|csv|html|xml|env|sql|lock)\b"
    r"|(?:~|\.{1,2})?/[a-z.][\w./-]*\w"  # a path or a slash command
    r"|[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+|[a-z]{2,}(?:[A-Z][a-z0-9]+)+)",
    re.ASCII,
)
# Numbers that only count off items and steps.
_ORDINAL = re.compile(
    r"^[\s>#*|-]*\d+(?:\.\d+)*(?:[.):]\**\s|\s*\|)|^#+ \d+(?:\.\d+)+\s|\(\d\)"
    r"|\b(?:steps?|phase|stage|part|example|pattern|option)\s+\d+(?:\.\d+)?",
    re.I | re.M,
)
_NUMBER = re.compile(r"(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)*")
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_PROSE_LANGUAGES = ("", "text", "txt", "plaintext", "markdown", "md", "mermaid")
_COMMAND = re.compile(r"\s*(?:\$ |\.?/\w|[a-z][\w.-]* [\w./$\"'<-])")
_COMMENT = re.compile(r"(?:^|\s)(?:#(?!!)|//)(?:\s.*|$)")
_FOR_EXAMPLE = re.compile(r"\be\.g\.|\bfor (?:example|instance)\b|\bsuch as\b|\blike\b|例如", re.I)


@dataclass(frozen=True, order=True)
class Value:
    text: str
    is_number: bool = False


def _flat(text: str) -> str:
    return " ".join(text.replace("\\|", "|").split())


def _numbers(text: str) -> list[str]:
    return [number.replace(",", "") for number in _NUMBER.findall(text)]


def _in_prose(line: str) -> Iterator[Value]:
    for match in _VALUE.finditer(line):
        # A link within the file is only navigation.
        if (text := _flat(match[match.lastgroup or 0])) and not (match["target"] or "").startswith("#"):
            yield Value(text)
    for number in _numbers(_ORDINAL.sub(" ", _VALUE.sub(" ", line))):
        yield Value(number, is_number=True)


def _lines(piece: Piece) -> Iterator[tuple[str, list[Value]]]:
    if not piece.number:
        yield piece.text, list(_in_prose(piece.text))
        return
    for line in piece.text.splitlines()[1 : -1 if piece.closed else None]:
        if piece.language in _PROSE_LANGUAGES and (piece.language or not _COMMAND.match(line)):
            yield line, list(_in_prose(line))
        elif re.search(r"\w", code := _flat(_COMMENT.sub("", line)).removeprefix("$ ").rstrip(" \\,")):
            yield line, [Value(code)]


def values(text: str) -> set[Value]:
    return {value for piece in pieces(text) for _, found in _lines(piece) for value in found}


def _quotes(quote: str, line: str) -> bool:
    """A bare number would match many lines by chance."""
    return any(map(str.isalpha, quote)) and quote in _flat(line)


def required(text: str, illustrations: Sequence[str], is_example: bool) -> set[Value]:
    """The values that must survive. Calling a rule an illustration frees only what follows its "e.g."."""
    quotes = [quote for quote in map(_flat, illustrations) if quote]
    needed: set[Value] = set()
    for piece in pieces(text):
        for line, found in _lines(piece):
            # Naming one value frees that value; any other quotation frees the line.
            named = {value for value in found if value.text in {quote.strip("`") for quote in quotes}}
            others = [quote for quote in quotes if all(quote.strip("`") != value.text for value in named)]
            if not (is_example or piece.label in quotes or any(_quotes(each, line) for each in others)):
                needed.update(set(found) - named)
            if not piece.number:
                for sentence in filter(states_rule, re.split(r"(?<!e\.g\.)(?<=[.!?])\s", line)):
                    needed.update(set(found).intersection(_in_prose(_FOR_EXAMPLE.split(sentence)[0])))
    return needed


@lru_cache(maxsize=16)
def _searchable(text: str) -> tuple[str, frozenset[str], frozenset[str]]:
    words = frozenset(re.findall(r"\w+", text.lower(), re.ASCII))
    spelled = {str(number) for number, word in enumerate(_SPELLED) if word in words}
    return _flat(text), frozenset(_numbers(_ORDINAL.sub(" ", text))) | spelled, words


def holds(text: str, value: Value) -> bool:
    flat, numbers, _ = _searchable(text)
    if value.is_number:
        return value.text in numbers
    # Not as part of a longer name: `--force` is not in `--force-with-lease`.
    before = r"(?<![\w-])" if re.match(r"[\w-]", value.text) else ""
    after = r"(?![\w-])" if re.match(r"\w", value.text[-1]) else ""
    return value.text in flat and bool(re.search(before + re.escape(value.text) + after, flat, re.ASCII))


def invented(wording: str, source: str) -> list[str]:
    """The wording's values that the source does not have, even in parts."""
    flat, _, words = _searchable(source)

    def known(value: Value) -> bool:
        if value.is_number:
            return holds(source, value) or value.text in words
        parts = [value.text] if "://" in value.text else re.findall(r"[\w./-]*\w", value.text, re.ASCII)
        return all(part in flat or part.lower() in words for part in parts)

    return sorted(value.text for value in values(wording) if not known(value))
