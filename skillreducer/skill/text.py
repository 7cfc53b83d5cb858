"""Text as lines that keep their endings, so that splicing leaves other bytes alone."""

import io
from collections.abc import Iterable
from functools import lru_cache

from skillreducer.errors import SkillError

MAX_TEXT_BYTES = 2 * 2**20


@lru_cache(maxsize=8)  # the same string again, so that looking up its parse costs nothing
def decode(path: str, content: bytes) -> str:
    if len(content) > MAX_TEXT_BYTES:
        raise SkillError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SkillError(f"{path} is not UTF-8 (line {line}); save it as UTF-8") from None
    if "\0" in text:
        raise SkillError(f"{path} holds NUL bytes, so it is binary or not UTF-8; save it as UTF-8")
    return text


def split_lines(text: str) -> list[str]:
    # Not str.splitlines, which also breaks at form feeds and Unicode separators.
    return io.StringIO(text, newline="\n").readlines()


def line_ending(text: str) -> str:
    """The ending that most lines have."""
    return "\r\n" if "\r" in text and 2 * text.count("\r\n") > text.count("\n") else "\n"


def is_mixed(text: str) -> bool:
    return "\r" in text and 0 < text.count("\r\n") < text.count("\n")


def with_ending(text: str, ending: str) -> str:
    # Here and above: finding one character is many times quicker than finding two.
    return (text.replace("\r\n", "\n") if "\r" in text else text).replace("\n", ending)


def bare(lines: Iterable[str]) -> list[str]:
    """Lines as they compare once git or an editor has tidied their ends."""
    return list(map(str.rstrip, lines))


def readable(text: str) -> str:
    """A file's name need not be UTF-8, but a report must be."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
