"""Where a relative link leads, and how to say the same from another file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import quote, unquote

from skillreducer.skill.markdown import Document, Link

# A scheme, an absolute path or a template variable means the same from any file.
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*:|[/~$<{?]|\Z")
_SUFFIX = re.compile(r"\.[mM][dD]")
_STEM = re.compile(r"[\w-]+")


def is_relative(link: Link) -> bool:
    return not _NOT_RELATIVE.match(link.target)


def resolve(file: str, target: str) -> tuple[str, str]:
    """The path, from the skill's folder, and the anchor that a link in `file` leads to."""
    path, _, anchor = target.partition("#")
    if path:
        file = posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(path)))
    return file, unquote(anchor).lower()


def mentioned_names(text: str) -> set[str]:
    """The Markdown files that a text names in any way, in lower case and without their folders."""
    tails = {unquote(part[-400:].lower())[::-1] for part in _SUFFIX.split(text)[:-1]}
    return {f"{stem[0][::-1]}.md" for tail in tails if (stem := _STEM.match(tail))}


def rebase(target: str, source: str, destination: str) -> str:
    """Rewrite a target written in `source` for use in `destination`, keeping its spelling."""
    path, mark, anchor = target.partition("#")
    if not path or posixpath.dirname(source) == posixpath.dirname(destination):
        return target
    full = posixpath.normpath(posixpath.join(quote(posixpath.dirname(source)), path))
    return _relative(full, quote(destination)) + "/" * path.endswith("/") + mark + anchor


def address(source: str, path: str, anchor: str = "") -> str:
    """The target with which `source` links to a file, or to an anchor in it."""
    location = "" if path == source and anchor else _relative(path, source)
    return re.sub(r"[ ()%#]", lambda match: quote(match[0]), location) + (f"#{anchor}" if anchor else "")


def _relative(path: str, source: str) -> str:
    # Not posixpath.relpath, which consults the working directory for paths that start with "..".
    folders, parts = source.split("/")[:-1], path.split("/")
    while folders and len(parts) > 1 and folders[0] == parts[0]:
        del folders[0], parts[0]
    return "/".join([".."] * len(folders) + parts)


def retarget(document: Document, targets: Mapping[Link, str]) -> dict[int, str]:
    """The lines that change, by number, when some links get new targets."""
    by_line: defaultdict[int, list[tuple[int, Link]]] = defaultdict(list)
    for link, target in targets.items():
        if link.column is not None and target != link.target:
            by_line[link.line].append((link.column, link))
    changed = {}
    for number, links in by_line.items():
        line, pieces, done = document.lines[number].encode(), [], 0
        for column, link in sorted(links, key=lambda pair: pair[0]):
            pieces += [line[done:column], targets[link].encode()]
            done = column + len(link.target.encode())
        changed[number] = b"".join([*pieces, line[done:]]).decode()
    return changed
