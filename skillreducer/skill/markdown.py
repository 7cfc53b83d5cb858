"""Markdown as top-level blocks, links and anchors, each with its place in the source."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from operator import attrgetter
from typing import Any, Literal

import pyromark
from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.frontmatter import parse_front_matter
from skillreducer.skill.text import split_lines

MAX_DEPTH = 100
MAX_LINES = 50_000

Kind = Literal[
    "heading", "paragraph", "code", "list", "steps", "table", "quote", "html", "rule", "definition"
]

_LONGEST_TITLE = 2_000
_OPTIONS = pyromark.Options.ENABLE_TABLES
_KINDS: dict[str, Kind] = {
    "Heading": "heading",
    "Paragraph": "paragraph",
    "CodeBlock": "code",
    "List": "list",
    "Table": "table",
    "BlockQuote": "quote",
    "HtmlBlock": "html",
}
_HTML_TARGET = re.compile(rb"""\s(href|src|id|name)=["']([^"'<>\n]+)["']""")
_BRACKETED = re.compile(r"`[^`\n]*`|\[([^\[\]]+)\](?!\()")
_CUSTOM_ID = re.compile(r"\s*\{#([\w-]+)\}$")


class Block(Struct):
    kind: Kind
    start: int  # lines, counted from 0 over the whole file
    end: int  # one past the last line that is not blank
    text: str
    level: int = 0
    title: str = ""


class Link(Struct, frozen=True):
    target: str
    line: int
    column: int | None  # in bytes; None where the target is escaped or defined elsewhere
    label: str = ""  # set where a reference link uses a definition


@dataclass(eq=False)
class Document:
    lines: list[str]
    body_start: int
    blocks: list[Block] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    headings: list[Block] = field(default_factory=list)  # nested ones too
    definitions: dict[str, range] = field(default_factory=dict)  # label to lines
    ids: dict[str, int] = field(default_factory=dict)  # explicit anchors

    def text(self, start: int, end: int) -> str:
        return "".join(self.lines[start:end])

    def block_at(self, line: int) -> int:
        """The index of the last block that starts on or before a line; -1 if none does."""
        return bisect_right(self.blocks, line, key=attrgetter("start")) - 1

    @cached_property
    def labels(self) -> set[str]:
        """Those that its reference links use."""
        return {link.label for link in self.links if link.label}

    @cached_property
    def anchors(self) -> dict[str, int]:
        """Each anchor, as GitHub names them, with its line."""
        anchors = dict(self.ids)
        uses: Counter[str] = Counter()
        for heading in self.headings:
            slug = re.sub(r"[^\w\- ]", "", heading.title.lower()).replace(" ", "-")
            anchors.setdefault(f"{slug}-{uses[slug]}" if uses[slug] else slug, heading.start)
            uses[slug] += 1
        return anchors


def _body_offset(text: str) -> int:
    try:
        return parse_front_matter(text).end
    except SkillError:
        return 0  # a reference file may open with anything; SKILL.md was refused on reading


@lru_cache(maxsize=32)
def parse(text: str) -> Document:
    """Parse a whole file. The result is shared, so callers leave it unchanged."""
    lines = split_lines(text)
    if len(lines) > MAX_LINES:
        raise SkillError(f"the text is longer than the limit of {MAX_LINES:,} lines")
    offset = _body_offset(text)
    document = Document(lines, len(split_lines(text[:offset])))
    # Stand-ins of equal size, so that the parser counts lines and columns as we do.
    body = re.sub(r"\r(?!\n)", " ", text[offset:]) if "\r" in text else text[offset:]
    _Reader(document, "   " + body[1:] if body.startswith("\ufeff") else body).read()
    return document


class _Reader:
    def __init__(self, document: Document, body: str) -> None:
        self.document = document
        self.body = body
        self.source = body.encode()
        # Where each line of the file starts in the body, and the line that an offset falls in.
        ends = [0] * document.body_start + list(accumulate(map(len, self.source.splitlines(keepends=True))))
        self.starts = [0, *ends]
        self.line = partial(bisect_right, ends)

    def block(self, kind: Kind, place: Any) -> Block:
        lines, first, last = self.document.lines, place["start"], place["end"]
        start = self.line(first)
        # A list's range can run into the indentation of the line after it.
        end = self.line(first + len(self.source[first + 1 : last].rstrip())) + 1
        while end > start + 1 and lines[end - 1].isspace():
            end -= 1
        return Block(kind, start, end, "".join(lines[start:end]))

    def link(self, target: str, start: int, end: int, opener: bytes) -> None:
        after = max(self.source.rfind(opener, start, end), start)
        at = self.source.find(target.encode(), after, end)
        line = self.line(max(at, start))
        column = at - self.starts[line] if at >= 0 else None
        self.document.links.append(Link(target, line, column))

    def read(self) -> None:
        document = self.document
        depth = 0
        heading: Block | None = None
        event: Any
        for event, place in pyromark.events_with_range(self.body, options=_OPTIONS, merge_text=True):
            if "Text" in event or "Code" in event:
                if heading and len(heading.title) < _LONGEST_TITLE:
                    heading.title += event.get("Text") or event.get("Code") or ""
            elif "End" in event:
                depth -= 1
                if heading and "Heading" in event["End"]:
                    self.close_heading(heading)
                    heading = None
            elif "Start" in event:
                tag = event["Start"]
                if not depth or type(tag) is dict:
                    heading = self.open(tag, place, depth) or heading
                depth += 1
                if depth > MAX_DEPTH:
                    raise SkillError(f"the Markdown nests deeper than the limit of {MAX_DEPTH} levels")
            elif "Html" in event or "InlineHtml" in event:
                self.html(place)
            elif event == "Rule" and not depth:
                document.blocks.append(self.block("rule", place))
        if b"]:" in self.source:
            self.definitions()

    def open(self, tag: Any, place: Any, depth: int) -> Block | None:
        """Note a starting element, and return it if it is a heading."""
        name, details = (tag, None) if type(tag) is str else next(iter(tag.items()))
        if name in ("Link", "Image") and details:
            if details["link_type"] == "Inline":
                self.link(details["dest_url"], place["start"], place["end"], b"](")
            elif details["id"]:
                line = self.line(place["start"])
                self.document.links.append(Link(details["dest_url"], line, None, _label(details["id"])))
        if depth and name != "Heading":
            return None
        block = self.block("steps" if name == "List" and details is not None else _KINDS[name], place)
        if not depth:
            self.document.blocks.append(block)
        if name != "Heading" or not details:
            return None
        block.level = int(details["level"][1])
        return block

    def close_heading(self, heading: Block) -> None:
        if heading.title.endswith("}") and (custom := _CUSTOM_ID.search(heading.title[-200:])):
            self.document.ids[custom[1].lower()] = heading.start
            heading.title = heading.title.removesuffix(custom[0])
        self.document.headings.append(heading)

    def html(self, place: Any) -> None:
        for match in _HTML_TARGET.finditer(self.source, place["start"], place["end"]):
            if match[1] in (b"href", b"src"):
                self.link(match[2].decode(), *match.span(2), opener=match[2])
            else:
                self.document.ids[match[2].decode().lower()] = self.line(match.start())

    def definitions(self) -> None:
        """Definitions raise no events, so they become blocks here."""
        document = self.document
        covered = {line for block in document.blocks for line in range(block.start, block.end)}
        for label, found in pyromark.reference_definitions(self.body, options=_OPTIONS).items():
            block = self.block("definition", found["span"])
            document.definitions[_label(label)] = range(block.start, block.end)
            self.link(found["dest"], found["span"]["start"], found["span"]["end"], b"]:")
        document.blocks += [
            Block("definition", line, line + 1, document.lines[line])
            for line in range(document.body_start, len(document.lines))
            if line not in covered and document.lines[line].strip()
        ]
        document.blocks.sort(key=lambda block: block.start)


def undefined_labels(old: Document, new: Document) -> set[str]:
    """Labels of the reference links in `old` that `new` uses without defining them."""
    if old.labels <= new.definitions.keys():
        return set()
    prose = (block.text for block in new.blocks if block.kind != "code")
    used = {_label(label) for text in prose for label in _BRACKETED.findall(text)}
    return (used & old.labels).difference(new.definitions)


def _label(text: str) -> str:
    return " ".join(text.casefold().split())
