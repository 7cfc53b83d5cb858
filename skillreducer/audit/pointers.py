"""Findings about what a skill points to. Searches find the suspects; Markdown is parsed only to confirm."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from skillreducer.audit.findings import Finding
from skillreducer.errors import SkillError
from skillreducer.skill.files import is_inside
from skillreducer.skill.links import is_relative, resolve
from skillreducer.skill.markdown import Link, parse

MAX_PER_FILE = 20

_TARGET = re.compile(r"\](?:\(|: )[ \t]*(?:<([^>\n]{1,300})>|(?!https?:|#)([^\s)]{1,300}))")
_FILE_LIKE = re.compile(r"(?!.*(?:path/to|\.\.\.|[*{}<>\[$|]))(?:.*\.[A-Za-z]\w{0,5}|.+/)")
_REFERENCE = re.compile(r"references?/[\w./-]{1,200}\.md\b")
_SCRIPT = re.compile(r"scripts/[\w./-]{1,200}\.(?:py|sh|js|mjs|cjs|ts|ps1|rb)\b")
_IN_SKILL_FOLDER = re.compile(
    r"(?:SKILL_(?:DIR|ROOT|PATH)\}?|\{baseDir\}|skill[-_ ](?:dir|root|path)[>}])/\Z", re.I
)
_ON_ITS_OWN = re.compile(r"(?:\A|[\s`\"'*(\[@])(?:\./)?\Z")
_ILLUSTRATION = re.compile(
    r"\be\.g\.|\bexamples?\b(?![\w/-]*\.)|\b(?:such as|would|create|write)\b|/foo\.|例如|\A(?:#|//) \S+\s*\Z",
    re.I,
)
_ORDER = re.compile(
    r"\balways (?:read|load)\b|\b(?:read|load)\b.*before (?:doing |you do )?anything|开始前必须"
    r"|before (?:doing |you do )?anything.*\b(?:read|load)\b",
    re.I,
)
# Further down, these stand in a section for one case.
_OPENING_ORDER = re.compile(r"\b(?:must|first,?) (?:read|load)\b|\b(?:read|load)\b.*\bfirst\W*\Z", re.I)
_OPENING_SECTIONS = 1
_CONDITION = re.compile(
    r"\b(?:if|when(?:ever)?|unless|for|only|needed|relevant|never|not|or|alongside)\b|\|"
    r"|\bbefore (?!doing any|you do any|any|start|you start|proceed)",
    re.I,
)
_MARKDOWN_NAME = re.compile(r"[\w.-]*\Z")


class Pointers:
    """`contents` holds the skill's Markdown and scripts; `paths` names everything that exists in it."""

    def __init__(self, file_name: str, contents: Mapping[str, bytes], paths: Iterable[str]) -> None:
        self.file_name = file_name
        self.contents = contents
        self.text = self._text(file_name)
        self.paths = set(paths)
        self._references = self._mentions(_REFERENCE)
        self._named = {path for path, *_ in self._references}

    def _text(self, path: str) -> str:
        return self.contents[path].decode(errors="replace")

    @cached_property
    def _folders(self) -> set[str]:
        return {path[: slash.start()] for path in self.paths for slash in re.finditer("/", path)}

    def _lacks(self, path: str) -> bool:
        if path in self.paths or not is_inside(path) or path in self._folders:
            return False
        # What lies behind a link or within a nested skill is unknown.
        return not any(path[: slash.start()] in self.paths for slash in re.finditer("/", path))

    def _is_dead(self, file: str, target: str) -> bool:
        if not is_relative(Link(target, 0, None)) or not _FILE_LIKE.fullmatch(re.split("[#?]", target)[0]):
            return False
        # An agent also tries a path from the skill's folder.
        return all(self._lacks(resolve(start, target.partition("?")[0])[0]) for start in (file, ""))

    def dead_links(self) -> Iterator[Finding]:
        """In SKILL.md, and to Markdown in the references that it names."""
        for file in (self.file_name, *sorted(self._named & self.contents.keys())):
            text = self._text(file)
            targets = {match[1] or match[2] for match in _TARGET.finditer(text)}
            if file != self.file_name:
                targets = {target for target in targets if target.partition("#")[0].endswith(".md")}
            suspects = {target for target in targets if self._is_dead(file, target)}
            with suppress(SkillError):
                links = parse(text).links if suspects else []
                first = {link.target: link.line for link in reversed(links) if link.target in suspects}
                for target in sorted(first, key=first.__getitem__)[:MAX_PER_FILE]:
                    yield Finding("link-broken", file, first[target] + 1, f"{target} does not exist")

    def _mentions(self, pattern: re.Pattern[str]) -> list[tuple[str, str, str, int]]:
        """Each path, with what precedes it on its line, the line, and its offset."""
        found = []
        for match in pattern.finditer(self.text):
            start = match.start()
            before = self.text[max(0, start - 300) : start].rpartition("\n")[2]
            line = before + self.text[start : start + 400].partition("\n")[0]
            found.append((match[0], before, line, start))
        return found

    def _finding(self, kind: str, offset: int, message: str) -> Finding:
        return Finding(kind, self.file_name, self.text.count("\n", 0, offset) + 1, message)

    def missing_files(self) -> Iterator[Finding]:
        """Paths that are named without a link. A bare `scripts/` may be the user's, if the skill has none."""
        for kind, mentions in (
            ("script-missing", self._mentions(_SCRIPT)),
            ("link-broken", self._references),
        ):
            missing: dict[str, int] = {}
            for path, before, line, offset in mentions:
                if path in missing or len(missing) == MAX_PER_FILE or not self._lacks(path):
                    continue
                bundled = bool(_IN_SKILL_FOLDER.search(before[-30:])) or (
                    bool(_ON_ITS_OWN.search(before[-3:]))
                    and (kind == "link-broken" or "scripts" in self._folders)
                )
                linked = any(
                    form in line
                    for form in (f"]({path}", f"](./{path}", f"]: {path}", f"{path}](", f"{path}`](")
                )
                if bundled and not linked and not _ILLUSTRATION.search(line):
                    missing[path] = offset
            yield from (self._finding(kind, at, f"{path} does not exist") for path, at in missing.items())

    def always_read(self) -> Iterator[Finding]:
        ordered: dict[str, int] = {}
        for path, before, line, offset in self._references:
            if path in ordered or len(ordered) == MAX_PER_FILE:
                continue
            sentence = before.rpartition(". ")[2] + line[len(before) + len(path) :].partition(". ")[0]
            attached = before[-2:] in ("@", " @")
            if attached or (self._orders(sentence, offset) and not _CONDITION.search(line.replace(path, ""))):
                ordered[path] = offset
        for path, offset in ordered.items():
            yield self._finding("reference-always-read", offset, f"{path} is read whatever the task")

    def _orders(self, sentence: str, offset: int) -> bool:
        lower = sentence.lower()
        if not any(word in lower for word in ("always", "anything", "must", "first", "必须")):
            return False
        return bool(_ORDER.search(sentence)) or (
            bool(_OPENING_ORDER.search(sentence)) and self.text.count("\n## ", 0, offset) <= _OPENING_SECTIONS
        )

    def orphans(self) -> Iterator[Finding]:
        """References that no Markdown or script names, by file or by folder."""
        references = filter(_REFERENCE.fullmatch, self.contents)
        suspects = [path for path in references if path not in self._named and not self._hinted(path)]
        if not suspects:
            return
        names = {
            tail[0] + ".md"
            for path in self.contents
            for piece in self._text(path).split(".md")[:-1]
            if (tail := _MARKDOWN_NAME.search(piece[-80:].rpartition("/")[2].rpartition(" ")[2]))
            and not path.endswith(f"/{tail[0]}.md")
        }
        for path in [path for path in suspects if path.rpartition("/")[2] not in names][:MAX_PER_FILE]:
            yield Finding("reference-orphan", path, 1, "an agent is never told of it")

    @cached_property
    def _named_folders(self) -> set[str]:
        """Those named bare or with a pattern, such as `references/` or `references/{language}.md`."""
        return set(re.findall(r"(references?(?:/[\w-]{1,60}){0,3})/(?![\w./-]{0,200}\.\w)", self.text))

    def _hinted(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        stem = name.removesuffix(".md")
        in_named = any(f"{folder}/".startswith(f"{named}/") for named in self._named_folders)
        return in_named or stem.lower() == "readme" or f"`{stem}`" in self.text
