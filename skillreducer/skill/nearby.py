"""Finding the links that lead to skills on disk, from the Markdown files around them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

from skillreducer.skill.files import SKIPPED_FOLDERS, is_markdown, real_path
from skillreducer.skill.find import installed_in, skill_file
from skillreducer.skill.inbound import MAX_LINKS, Inbound, Link, anchor_links, gather
from skillreducer.skill.text import MAX_TEXT_BYTES

# Folders above a skill that are looked at. From plugins/NAME/skills/SKILL, the fourth is the project's.
_LEVELS = 4


def inbound_on_disk(
    skills: Iterable[Path], paths: Iterable[Path], files: Iterable[str]
) -> dict[PurePath, Inbound]:
    """Looks around each skill, in the same places however it was named, and in `paths` and `files`.

    `files` are Markdown files in folders whose links are resolved already.
    """
    named = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths]
    places = [*_around({file.parent.parent for file in skills}), *named]
    markdown = {file: os.path.islink(file) for file in files} | _markdown_in(places)  # noqa: PTH114
    return gather(_links(markdown), lambda folder: skill_file(Path(folder)))


def _around(shelves: set[Path]) -> Iterator[Path]:
    """Siblings; in the folders above, Markdown, `docs` and folders of skills; and the user's own links."""
    user = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 (Path.home can raise)
    above: set[Path] = set()
    for shelf in shelves:
        yield from (file.parent for file in installed_in(shelf))
        for folder in (shelf, *shelf.parents)[:_LEVELS]:
            if folder == user:
                break
            above.add(folder)
            if os.path.lexists(folder / ".git"):
                break
    for folder in above:
        if skill_file(folder):
            yield folder
        for entry in _entries(folder):
            if is_markdown(entry.name):
                if os.path.isfile(entry):  # noqa: PTH113 (a link to a folder could lead anywhere)
                    yield Path(entry)
            elif entry.name.lower() in ("docs", "skills") or entry.name.startswith("."):
                place = Path(entry, "skills") if entry.name.startswith(".") else Path(entry)
                if real_path(place) == str(place):  # a link could lead anywhere
                    yield place
    hidden = [entry for entry in _entries(user) if entry.name.startswith(".")]
    for entry in (*hidden, *_entries(user / ".config")):
        yield from filter(os.path.islink, installed_in(Path(entry, "skills")))


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _markdown_in(places: Iterable[Path]) -> dict[str, bool]:
    """Each file, and whether it is a symlink. A link to a folder is followed only if it is a place."""
    seen: set[str] = set()
    pending = list(map(str, places))
    files = {place: os.path.islink(place) for place in pending if is_markdown(place)}  # noqa: PTH114
    while pending:
        if (folder := pending.pop()) not in seen:
            seen.add(folder)
            for entry in _entries(folder):
                if not entry.is_dir(follow_symlinks=False):
                    if is_markdown(entry.name):
                        files[entry.path] = entry.is_symlink()
                elif entry.name not in SKIPPED_FOLDERS:
                    pending.append(entry.path)
    return files


def _links(files: dict[str, bool]) -> Iterator[Link]:
    @lru_cache(MAX_LINKS)
    def real(path: str) -> str | None:
        return real_path(path) if os.path.isfile(path) else None  # noqa: PTH113

    for file, is_link in files.items():
        if is_link and (shared := real(file)) and Path(shared).parent != Path(real_path(Path(file).parent)):
            yield Link(None, shared, None)
        for source, target, anchor in anchor_links(file, _content(file)):
            if found := real(target):
                yield Link(real(source) if source and not is_link else None, found, anchor)


def _content(file: str) -> bytes:
    with suppress(OSError):
        if size := os.stat(file).st_size:  # noqa: PTH116 (a pipe or a device has no size)
            with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
                return stream.read(min(size, MAX_TEXT_BYTES + 1))  # enough to see that it is too large
    return b""
