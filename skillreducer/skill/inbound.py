"""What other files need of a skill: headings that they link to, and files that they share by symlink."""

import os
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from operator import attrgetter
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.markdown import MAX_LINES, Document, parse
from skillreducer.skill.record import block_mark, fingerprint
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import MAX_TEXT_BYTES, decode

MAX_LINKS = 5_000  # in one file
_LONGEST_PATH = 400
_DEEPEST = 20  # folders in a path, and from a file up to its project's root
# Not parsed, as that would cost more than compressing. A path in backticks leads an agent there too.
_ANCHOR = re.compile(rb"""#(?<=\.[mM][dD]#)([^\s()<>\[\]"'`#]{1,400})""")
_OPENING = re.compile(rb"""[\n(<\["'`]""")


class Link(NamedTuple):
    source: str | None  # the file that holds it; None if compression could not mend it there
    target: str
    anchor: str | None  # None for a symlink


class Inbound(Struct, frozen=True):
    """Paths are from the skill's folder."""

    anchors: tuple[tuple[str, str], ...] = ()  # each with its file
    shared: tuple[str, ...] = ()  # files that also stand in another folder, where new files would be missing

    def __bool__(self) -> bool:
        return bool(self.anchors or self.shared)

    def alive_in(self, skill: Skill) -> dict[tuple[str, str], Document]:
        """The anchors that exist, each with its document."""
        documents = {}
        for path in {path for path, _ in self.anchors if path in skill.files}:
            with suppress(SkillError):  # then it is not edited either
                documents[path] = parse(decode(path, skill.files[path]))
        return {
            (path, anchor): documents[path]
            for path, anchor in self.anchors
            if path in documents and anchor in documents[path].anchors
        }

    def linked_lines(self, skill: Skill) -> set[int]:
        """The lines of SKILL.md that bear a linked anchor, and the headings that they stand under."""
        headings = skill.document.headings
        lines = {
            document.anchors[anchor]
            for (path, anchor), document in self.alive_in(skill).items()
            if path == skill.file_name
        }
        counts = sorted(bisect_right(headings, line, key=attrgetter("start")) for line in lines)
        last = {headings[count - 1].title.lower(): headings[count - 1].start for count in counts if count}
        # A repeated title is numbered, so its namesakes above it count too.
        return lines | {each.start for each in headings if each.start <= last.get(each.title.lower(), -1)}

    def marks(self, skill: Skill) -> set[str]:
        """Fingerprints of what must stay: blocks of SKILL.md, and the names of other files."""
        document, lines = skill.document, self.linked_lines(skill)
        blocks = [block for block in document.blocks if not lines.isdisjoint(range(block.start, block.end))]
        others = {*self.shared, *(path for path, _ in self.alive_in(skill))} - {skill.file_name}
        return {block_mark(block) for block in blocks} | set(map(fingerprint, others))


def anchor_links(file: str, content: bytes) -> list[Link]:
    """Whatever in a file may be a link to a heading in another."""
    anchors = defaultdict(set)
    for match in islice(_ANCHOR.finditer(content, 0, MAX_TEXT_BYTES), MAX_LINKS):
        backwards = content[max(0, match.start() - _LONGEST_PATH) : match.start()][::-1]
        written = os.fsdecode(_OPENING.split(backwards, maxsplit=1)[0][::-1])
        anchor = unquote(match[1].decode(errors="replace")).lower().rstrip(".,:;*")
        for path in {written, written.split()[-1]}:
            anchors[unquote(path)].add(anchor)
    if not anchors:
        return []
    source = file if _is_editable(file, content) else None
    folders = [folder.as_posix() for folder in islice(PurePath(file).parents, _DEEPEST)]
    found = {
        Link(source, target, anchor)
        for path in anchors
        for target in _targets(path, folders)
        for anchor in anchors[path]
    }
    return list(found)


def _targets(path: str, folders: list[str]) -> list[str]:
    """A path starts from its file's folder, the first of these, or from the project's root, another."""
    if "\0" in path or "://" in path or path.count("/") > _DEEPEST:
        return []
    rooted = "/" in path and not path.startswith(("./", "../"))
    starts = folders if rooted else folders[:1]
    return [posixpath.normpath(posixpath.join(start, path.lstrip("/"))) for start in starts]


def _is_editable(file: str, content: bytes) -> bool:
    with suppress(SkillError):
        return decode(file, content).count("\n") < MAX_LINES
    return False


def gather(links: Iterable[Link], is_skill: Callable[[PurePath], object]) -> dict[PurePath, Inbound]:
    """By the folder of the skill that is linked to. A skill's own links are left out, as they are mended."""

    is_skill = cache(is_skill)

    @cache
    def home(folder: str) -> PurePath | None:
        path = PurePath(folder)
        return next(filter(is_skill, (path, *path.parents)), None)

    @cache
    def within(file: str) -> tuple[PurePath, str] | None:
        folder = home(posixpath.dirname(file.replace(os.sep, "/")))
        return (folder, PurePath(file).relative_to(folder).as_posix()) if folder else None

    found: defaultdict[PurePath, set[tuple[str, str | None]]] = defaultdict(set)
    for source, target, anchor in links:
        if (there := within(target)) and not (source and (here := within(source)) and here[0] == there[0]):
            found[there[0]].add((there[1], anchor))
    return {
        folder: Inbound(
            tuple(sorted((path, anchor) for path, anchor in needs if anchor is not None)),
            tuple(sorted(path for path, anchor in needs if anchor is None)),
        )
        for folder, needs in found.items()
    }
