"""Front matter, read as leniently as harnesses do, with the position of each value."""

import json
import re
import textwrap
from contextlib import suppress
from functools import lru_cache

import yaml
from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.text import line_ending, with_ending

MAX_CHARACTERS = 100_000
MAX_DEPTH = 50

_OPENING = re.compile(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*\r?(?:\n|\Z)", re.M)
_KEY = r"""^["']?([A-Za-z_][\w.-]*)["']?[ \t]*:(?=\s|\Z)"""
_FIRST_KEY = re.compile(r"(?:[ \t]*(?:#.*|\r)?\n)*[ \t]*[\"']?[\w.-]+[\"']?[ \t]*:")
_LOOSE_FIELD = re.compile(_KEY + r"(.*(?:\n(?:[ \t]*\r?\n)*(?:[ \t]+\S|- ).*)*)", re.M)
_NEXT_FIELD = re.compile(rf"\s*(?:\Z|#|{_KEY})", re.M)
_UNPRINTABLE = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]+(?=\r?$)", re.M)
_BLOCK_HEADER = re.compile(r"([ \t]*[|>][-+0-9]*[^\n]*\n)(?:[ \t]*\r?\n)*([ \t]*)")


class Field(Struct, frozen=True):
    """A top-level value. Lists and maps are kept as their source text."""

    value: str
    start: int  # just after the colon
    end: int
    editable: bool  # a scalar that nothing else refers to


class FrontMatter(Struct, frozen=True):
    end: int = 0  # where the body starts; 0 when there is no front matter
    fields: dict[str, Field] = {}
    problem: str | None = None  # why strict YAML rejects it

    def get(self, key: str) -> str:
        return self.fields[key].value.strip() if key in self.fields else ""


def parse_front_matter(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    if not opening:
        return FrontMatter()
    closing = _CLOSING.search(text, opening.end())
    source = text[opening.end() : closing.start() if closing else len(text)]
    if source.strip() and not _FIRST_KEY.match(source[:MAX_CHARACTERS]) and not source.startswith("{"):
        return FrontMatter()  # a horizontal rule, then prose
    if not closing:
        raise SkillError("the front matter is never closed; end it with a line of ---")
    if len(source) > MAX_CHARACTERS:
        raise SkillError(f"the front matter is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _read(source, opening.end(), closing.end())


@lru_cache(maxsize=32)  # every draft of a body has the same front matter
def _read(source: str, offset: int, end: int) -> FrontMatter:
    try:
        return FrontMatter(end, _strict_fields(source, offset))
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        return FrontMatter(end, _loose_fields(source, offset), problem)


def _strict_fields(source: str, offset: int) -> dict[str, Field]:
    """Read parser events and build no objects: aliases are never expanded, and `no` stays a word."""
    fields: dict[str, Field] = {}
    depth, key, start = 0, None, 0
    for event in yaml.parse(source, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth > MAX_DEPTH:
                raise SkillError(f"the front matter nests deeper than the limit of {MAX_DEPTH} levels")
            continue
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth != 1 or event.end_mark is None:
            continue
        if key is None:
            key = getattr(event, "value", "")
            start = source.find(":", event.end_mark.index) + 1
            continue
        raw = source[start : event.end_mark.index].rstrip()
        if isinstance(event, yaml.ScalarEvent):
            null = not event.style and event.value in ("~", "null")
            value, editable = "" if null else event.value, not event.anchor and key not in fields
            if key == "description" and event.style in ("|", ">"):
                value = _without_trailing_spaces(source[start : event.end_mark.index]) or value
        else:
            value, editable = raw, False
        fields[key] = Field(value, offset + start, offset + start + len(raw), editable)
        key = None
    return fields


def _without_trailing_spaces(block: str) -> str | None:
    """A block scalar's value as it will be once an editor has trimmed its lines, if that would change it."""
    trimmed = _TRAILING_SPACE.sub("", block)
    with suppress(yaml.YAMLError):
        return None if trimmed == block else _strict_fields(f"key:{trimmed}", 0)["key"].value
    return None


def _loose_fields(source: str, offset: int) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for match in _LOOSE_FIELD.finditer(source):
        key, raw = match[1], match[2].rstrip()
        start = offset + match.start(2)
        # Unindented text after a value may belong to it; where the value ends is then a guess.
        delimited = _NEXT_FIELD.match(source, match.end())
        fields[key] = Field(scalar_value(raw), start, start + len(raw), bool(delimited) and key not in fields)
    return fields


def scalar_value(raw: str) -> str:
    """The value of the text after a key's colon; where YAML rejects it, the text itself."""
    try:
        return _strict_fields(f"key:{_TRAILING_SPACE.sub('', raw)}\n", 0)["key"].value
    except yaml.YAMLError:
        return " ".join(raw.split())


def scalar_source(value: str, old: str, ending: str = "\n") -> str:
    """Valid YAML for `value`, to follow the colon, in the style of the `old` source where that fits."""
    candidates = []
    if block := _BLOCK_HEADER.match(old):
        rows = old[block.end(1) :].splitlines()
        folded = old.lstrip().startswith(">")
        width = max(map(len, rows)) if folded and len(rows) > 1 else len(value) + len(block[2])
        paragraphs = [
            textwrap.fill(
                line,
                max(width, 40),
                initial_indent=block[2],
                subsequent_indent=block[2],
                break_long_words=False,
                break_on_hyphens=False,
            )
            for line in value.split("\n")
        ]
        candidates.append(block[1] + ("\n\n" if folded else "\n").join(paragraphs))
        ending = line_ending(block[1])
    elif old.lstrip().startswith("'") and "\n" not in value:
        candidates.append(" '" + value.replace("'", "''") + "'")
    elif not old.lstrip().startswith('"') and "\n" not in value and _stays_text(value):
        candidates.append(f" {value}")
    for candidate in candidates:
        try:
            found = _strict_fields(f"key:{candidate}\n", 0)["key"]
        except yaml.YAMLError:
            continue
        if found.editable and found.value.strip() == value:
            return with_ending(candidate, ending)
    quoted = json.dumps(value, ensure_ascii=False)
    return " " + _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _stays_text(plain: str) -> bool:
    """False where a strict reader would see a number, a date or a truth value."""
    rules = yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], [])
    return not any(pattern.match(plain) for _, pattern in rules)
