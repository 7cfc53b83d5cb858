"""Edits as engines propose them, and the draft that applies them while logging how to undo each."""

from collections.abc import Iterable
from itertools import groupby, repeat

from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.files import Files
from skillreducer.skill.lines import Effort, LineIndex
from skillreducer.skill.markdown import Document, parse
from skillreducer.skill.steps import Place, Step, place_of
from skillreducer.skill.text import bare, decode, is_mixed, line_ending, split_lines, with_ending

Origin = tuple[str, int] | None  # the file and line that a line came from


class Span(Struct, frozen=True, order=True):
    """Whole lines of one file, counted from 0, the end excluded."""

    file: str
    start: int
    end: int


class Edit(Struct, frozen=True):
    """Reword a span, move it to a new file, or both."""

    span: Span
    wording: str | None = None  # None keeps the text verbatim; "" deletes it
    to: str = ""  # spans with the same destination are joined there, in order
    stub: str = ""  # what stands where moved text stood: a pointer, a heading or nothing


def _set_apart(stub: str, lines: list[str], start: int, end: int) -> str:
    """Without a gap, text would join the paragraph before it, or turn a `---` into its underline."""
    above, below = (0 <= at < len(lines) and not lines[at].isspace() for at in (start - 1, end))
    if not stub.strip():
        return "\n" * (above and below)
    return "\n" * (above and not stub.startswith("#")) + stub.strip("\r\n") + "\n" + "\n" * below


class Draft:
    """Files under edit."""

    def __init__(self, files: Files, ending: str, first_order: int = 0) -> None:
        self.files = files
        self.lines: dict[str, list[str]] = {}
        self.origins: dict[str, list[Origin]] = {}
        self.steps: list[Step] = []
        self.sources: dict[str, str] = {}  # each new file, and the file that it was cut from
        self._texts: dict[str, str] = {}
        # Kept here, as a draft of many files outgrows the parser's cache.
        self._documents: dict[str, Document] = {}
        self._originals: dict[str, Document] = {}
        self._indexes: dict[str, LineIndex] = {}
        self._endings: dict[str, str] = {}
        self._mixed: set[str] = set()
        self._effort = Effort()
        self._default_ending = ending
        self._first_order = first_order

    def open(self, file: str) -> list[str]:
        if file not in self.lines:
            text = decode(file, self.files.get(file, b""))
            self.lines[file] = split_lines(text)
            self._indexes[file] = LineIndex(self.lines[file], self._effort)
            self.origins[file] = list(zip(repeat(file), range(len(self.lines[file]))))
            self._endings[file] = line_ending(text) if "\n" in text else self._default_ending
            if is_mixed(text):
                self._mixed.add(file)
        return self.lines[file]

    def text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = "".join(self.open(file))
        return self._texts[file]

    def document(self, file: str) -> Document:
        if file not in self._documents:
            self._documents[file] = parse(self.text(file))
        return self._documents[file]

    def original(self, file: str) -> Document:
        if file not in self._originals:
            self._originals[file] = parse(decode(file, self.files[file]))
        return self._originals[file]

    def apply(self, edits: Iterable[Edit]) -> None:
        """Apply edits whose spans all refer to the files as they are now."""
        ordered = sorted(edits, key=lambda edit: edit.span)
        for file, group in groupby(ordered, lambda edit: edit.span.file):
            lines = self.open(file)
            size, done = len(lines), 0
            for edit in group:
                if not done <= edit.span.start <= edit.span.end <= size:
                    raise SkillError(f"edits to {file} overlap or lie outside it")
                done = edit.span.end
                shift = len(lines) - size
                start, end = edit.span.start + shift, edit.span.end + shift
                if edit.wording is not None:
                    end = self.splice(file, start, end, edit.wording)
                if edit.to and edit.wording != "":
                    self.splice(file, start, end, _set_apart(edit.stub, lines, start, end), edit.to)

    def splice(self, file: str, start: int, end: int, text: str, to: str = "") -> int:
        """Put `text` in place of some lines, which move to `to` if given. Returns where it ends."""
        lines, index = self.open(file), self._indexes[file]
        new = self._as_lines(file, text, start, end)
        moved = start
        if not new and (end == len(lines) or not lines[end].strip()):
            while start and not lines[start - 1].strip():  # leave no double gap
                start -= 1
        opens = self._append(file, moved, end, to) if to else None
        was = "".join(lines[start : moved if to else end])
        old = dict(zip(index.lines[start:end], self.origins[file][start:end], strict=True))
        same_place = len(new) == 1 == end - start and not to
        origins = self.origins[file][start:end] if same_place else [old.get(line) for line in bare(new)]
        self._put(file, start, end, new, origins)

        first = start
        if not any(bare(new)):  # nothing to find again, so the text before it marks the place
            first = next((at for at in reversed(range(start)) if index.lines[at]), 0)
        now = index.lines[first : start + len(new)]
        exact = file in self._mixed and bool(was)
        self.steps.append(
            Step(
                file=file,
                order=self._first_order + len(self.steps),
                now=now,
                place=place_of(index, now, first),
                was=was if exact else with_ending(was, "\n"),
                context=start - first,
                exact=exact,
                to=to,
                opens=opens,
            )
        )
        return start + len(new)

    def _as_lines(self, file: str, text: str, start: int, end: int) -> list[str]:
        if not text:
            return []
        lines = self.lines[file]
        # A file that had no final newline gets none.
        closed = not (0 < end == len(lines)) or lines[-1].endswith("\n")
        text = with_ending(text, "\n").removesuffix("\n") + "\n" * closed
        replaced = "".join(lines[start:end])
        ending = line_ending(replaced) if "\n" in replaced else self._endings[file]
        return split_lines(with_ending(text, ending))

    def _append(self, file: str, start: int, end: int, to: str) -> tuple[str, Place] | None:
        if to in self.files or self.sources.setdefault(to, file) != file:
            raise SkillError(f"{to} is already taken")
        size = len(self.open(to))
        self._endings[to] = self._endings[file]
        if file in self._mixed:
            self._mixed.add(to)
        gap = [self._endings[file]] if size else []
        origins = [None] * len(gap) + self.origins[file][start:end]
        self._put(to, size, size, gap + self.lines[file][start:end], origins)
        if not size:
            return None
        opens = self._indexes[file].lines[start]
        return opens, place_of(self._indexes[to], [opens], size + 1)

    def _put(self, file: str, start: int, end: int, lines: list[str], origins: list[Origin]) -> None:
        self._texts.pop(file, None)
        self._documents.pop(file, None)
        self.lines[file][start:end] = lines
        self._indexes[file].splice(start, end, lines)
        self.origins[file][start:end] = origins

    def changes(self) -> dict[str, bytes]:
        contents = {file: self.text(file).encode() for file in self.lines}
        return {file: content for file, content in contents.items() if content != self.files.get(file)}
