"""Reversing recorded steps, keeping whatever the author has changed since."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from skillreducer.errors import SkillError
from skillreducer.skill.files import Files, markdown_files
from skillreducer.skill.lines import Effort, LineIndex
from skillreducer.skill.links import is_relative, mentioned_names, rebase, retarget
from skillreducer.skill.loans import Loans
from skillreducer.skill.markdown import parse
from skillreducer.skill.steps import Place, Step, locate, locate_edited
from skillreducer.skill.text import bare, decode, line_ending, split_lines, with_ending

# Spares most files the parser.
_MAY_LINK_NEARBY = re.compile(r"\]\((?!https?:|#)|\]:|=(?:(?<=href=)|(?<=src=))")


@dataclass
class Undone:
    changes: dict[str, bytes | None] = field(default_factory=dict)
    kept_files: set[str] = field(default_factory=set)  # moved text that the author now links to
    missed: list[Step] = field(default_factory=list)  # steps whose text the author has changed
    stranded: list[Step] = field(default_factory=list)  # rewordings that stand in a kept file
    borrowed: list[str] = field(default_factory=list)  # text kept because it holds part of a missed step


def undo(files: Files, steps: Sequence[Step]) -> Undone:
    """Undo what can be undone. A moved file that anything still points to stays in place."""
    kept: set[str] = set()
    loans, effort = Loans(), Effort()
    while True:
        attempt = _Attempt(files, steps, kept, loans, effort)
        needed = attempt.run()
        loans = loans.including(attempt.missed)
        if not needed and loans == attempt.loans:
            return attempt.result()
        kept |= needed


def _without_gaps(step: Step) -> Step | None:
    """A pointer is the same without the blank lines that set it apart, which the author may have filled."""
    filled = [at for at, line in enumerate(step.now) if line]
    if not step.to or step.context or not filled:
        return None
    now = step.now[filled[0] : filled[-1] + 1]
    points = mentioned_names("\n".join(now)) & mentioned_names(step.to)
    return replace(step, now=now) if points and now != step.now else None


class _Attempt:
    def __init__(
        self, files: Files, steps: Sequence[Step], kept: set[str], loans: Loans, effort: Effort
    ) -> None:
        self.files = files
        self.steps = sorted(steps, key=lambda step: -step.order)
        self.by_order = {step.order: step for step in steps}
        self.kept = kept
        self.loans = loans
        self.effort = effort
        self.sources = {step.to: step.file for step in steps if step.to}
        self.ours: defaultdict[str, set[str]] = defaultdict(set)
        for step in steps:
            self.ours[step.file].update(step.now)
        self.lines: dict[str, list[str]] = {}
        self.indexes: dict[str, LineIndex] = {}
        self.endings: dict[str, str] = {}
        self.emptied: set[str] = set()
        self.missed: list[Step] = []
        self.borrowed: list[str] = []

    def run(self) -> set[str]:
        """Undo every step, and return the moved files that turn out to be still needed."""
        kept_names = mentioned_names(" ".join(self.kept))
        for step in self.steps:
            own = "\n".join(step.now[step.context :])
            self.effort.spend(1_000 + len(own))
            mends_kept = self.kept and not step.to and kept_names & mentioned_names(own)
            if not (step.to in self.kept or step.file in self.kept or mends_kept or self.reverse(step)):
                self.missed.append(step)
        present = {file for file in self.sources if file in self.files} - self.kept
        names = self.still_mentioned() if present else set()
        return {file for file in present if file not in self.emptied or names & mentioned_names(file)}

    def still_mentioned(self) -> set[str]:
        names: set[str] = set()
        for file, content in markdown_files(self.files):
            self.effort.spend(1_000 + len(content))
            text = "".join(self.lines[file]) if file in self.lines else content.decode(errors="replace")
            names |= mentioned_names(text)
        return names

    def open(self, file: str) -> list[str]:
        if file not in self.lines:
            text = decode(file, self.files[file])
            self.effort.spend(5_000 + 10 * len(text))
            self.endings[file] = line_ending(text)
            self.lines[file] = split_lines(text)
            if file in self.sources and file not in self.kept and _MAY_LINK_NEARBY.search(text):
                self.rebase_authors_links(file, text)
        return self.lines[file]

    def rebase_authors_links(self, file: str, text: str) -> None:
        """Links that the author wrote in a moved file must work where the text goes back to."""
        document = parse(text)
        ours = {number for number, line in enumerate(bare(document.lines)) if line in self.ours[file]}
        targets = {
            link: rebase(link.target, file, self.sources[file])
            for link in document.links
            if is_relative(link) and link.line not in ours
        }
        for number, line in retarget(document, targets).items():
            self.lines[file][number] = line

    def find(self, file: str, wanted: list[str], place: Place, only_a_mark: bool) -> int | None:
        """A run that only marks a place may have been edited, as its text is not replaced."""
        if file not in self.indexes:
            self.indexes[file] = LineIndex(self.open(file), self.effort)
        index = self.indexes[file]
        at = locate(index, wanted, place)
        if at is None and only_a_mark:
            self.effort.spend(100 * len(index.lines))
            return locate_edited(index.lines, len(wanted), place)
        return at

    def splice(self, file: str, start: int, end: int, lines: list[str]) -> None:
        self.lines[file][start:end] = lines
        if file in self.indexes:  # most moved files are never searched
            self.indexes[file].splice(start, end, lines)

    def reverse(self, step: Step) -> bool:
        if step.file not in self.files:
            return False
        at = self.find(step.file, step.now, step.place, step.context == len(step.now))
        if at is None:
            pointer = _without_gaps(step)
            return pointer is not None and self.reverse(pointer)
        lines, ending = self.lines[step.file], self.endings[step.file]
        text = step.was if step.exact else with_ending(step.was, ending)
        if step.to:
            moved = self.take_back(step)
            # Lines that cannot be told apart go back with those before them; only the stub goes here.
            text = "" if moved is None else text + moved
        if borrowed := self.loans.held_in(step, self.by_order.get(step.order - 1)):
            self.borrowed += borrowed
            kept = with_ending("\n\n".join(borrowed) + "\n", ending)
            text = text.rstrip("\r\n") + 2 * ending + kept if text else ending + kept
        self.effort.spend(10 * len(text))
        start, end = at + step.context, at + len(step.now)
        if text and start and not lines[start - 1].endswith("\n"):
            lines[start - 1] += ending
        if text and end < len(lines) and not text.endswith("\n"):
            text += ending
        self.splice(step.file, start, end, split_lines(text))
        return True

    def take_back(self, step: Step) -> str | None:
        """Cut a step's lines from the end of the file they moved to."""
        if step.to not in self.files:
            if step.opens:
                return None
            raise SkillError(f"{step.to} is missing but {step.file} still points to it; bring it back")
        lines = self.open(step.to)
        at = self.find(step.to, [step.opens[0]], step.opens[1], only_a_mark=True) if step.opens else 0
        if at is None:
            return None
        moved = "".join(lines[at:])
        at -= bool(at and not lines[at - 1].strip())
        self.splice(step.to, at, len(lines), [])
        if not step.opens:
            self.emptied.add(step.to)
        return moved

    def result(self) -> Undone:
        undone = Undone(kept_files=self.kept, borrowed=self.borrowed)
        for file, lines in self.lines.items():
            content = None if file in self.emptied and not lines else "".join(lines).encode()
            if content != self.files[file]:
                undone.changes[file] = content
        kept = LineIndex((line for file in self.kept for line in self.open(file)), self.effort)
        for step in self.missed:
            # A deletion has no lines of its own, so those before it say where it stood.
            wanted = step.now[step.context :] or [line for line in step.now if line]
            stands = not step.to and wanted and kept.matches(wanted)
            (undone.stranded if stands else undone.missed).append(step)
        return undone
