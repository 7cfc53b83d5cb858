"""Mending the links, anchors and link definitions that a draft's moves have cut across."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property

from skillreducer.errors import SkillError
from skillreducer.skill.edits import Draft, Origin
from skillreducer.skill.files import Files, markdown_files
from skillreducer.skill.links import address, is_relative, mentioned_names, rebase, resolve, retarget
from skillreducer.skill.markdown import Link, parse, undefined_labels
from skillreducer.skill.text import decode


def linking_to(files: Files, targets: set[str]) -> list[str]:
    """The readable Markdown files that may link to an anchor in one of the targets."""
    names = mentioned_names(" ".join(targets))
    found = []
    for path, content in markdown_files(files):
        with suppress(SkillError):
            if b".md#" in content.lower() and names & mentioned_names(text := decode(path, content)):
                parse(text)
                found.append(path)
    return found


def relink(draft: Draft) -> None:
    edited = set(draft.lines)
    for file, source in draft.sources.items():
        _copy_definitions(draft, file, source)
    mender = _Mender(draft, edited)
    mended = {}
    for file in sorted(edited | set(linking_to(draft.files, edited - set(draft.sources)))):
        text = draft.text(file)
        if "](" in text or "]:" in text or "<" in text:
            document = draft.document(file)
            links = [link for link in document.links if is_relative(link) and not link.label]
            mended[file] = retarget(document, {link: mender.target(file, link) for link in links})
    for file, lines in mended.items():
        for number, line in sorted(lines.items()):
            draft.splice(file, number, number + 1, line)


def _copy_definitions(draft: Draft, file: str, source: str) -> None:
    """A definition stays in its file; a new file that uses it gets a copy."""
    old = draft.original(source)
    if not old.definitions:
        return
    missing = undefined_labels(old, draft.document(file))
    copies = [old.text(at.start, at.stop) for label, at in old.definitions.items() if label in missing]
    if copies:
        lines = draft.lines[file]
        text = lines[-1].rstrip("\r\n") + "\n\n" + "".join(copy.strip() + "\n" for copy in copies)
        origin = draft.origins[file][-1]
        last = len(lines) - 1
        draft.splice(file, last, last + 1, text)
        draft.origins[file][last] = origin


class _Mender:
    def __init__(self, draft: Draft, edited: set[str]) -> None:
        self.draft = draft
        self.edited = edited

    @cached_property
    def homes(self) -> dict[Origin, dict[str, str]]:
        """For each line that bore an anchor: the files it now stands in, and its anchor in each."""
        homes: defaultdict[Origin, dict[str, str]] = defaultdict(dict)
        for file in sorted(self.edited):
            for anchor, line in self.draft.document(file).anchors.items():
                homes[self.draft.origins[file][line]].setdefault(file, anchor)
        return homes

    def target(self, file: str, link: Link) -> str:
        source = self.draft.sources.get(file, file)
        path, anchor = resolve(source, link.target)
        if anchor and path in self.edited and path in self.draft.files:
            line = self.draft.original(path).anchors.get(anchor)
            if line is not None and (homes := self.homes.get((path, line))):
                home = next(each for each in (file, path, *homes) if each in homes)
                explicit = anchor in self.draft.document(home).ids
                new_anchor = anchor if explicit else homes[home]
                if (home, new_anchor) != resolve(file, link.target):
                    return address(file, home, new_anchor)
                return link.target
        return rebase(link.target, source, file)
