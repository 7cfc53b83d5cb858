"""Blanking out quotes, code and brackets, whose punctuation separates nothing. Positions are kept.

Their text becomes \\x00, and a quotation opens with \\x01 and closes with \\x02.
"""

import re

from skillreducer.description.terms import CJK

_QUOTED = re.compile(
    r"""`[^`]{1,200}`|"[^"]{1,300}"|“[^”]{1,300}”|「[^」]{1,200}」|«[^»]{1,200}»"""
    r"|(?<![\w'])'(?:[^'\n]|(?<=\w)'(?=\w)){1,150}?'(?!\w)|‘[^’]{1,150}’|\[[^][]{1,200}]|\{[^{}]{1,200}}"
)
_BRACKETED = re.compile(r"[(（](?:[^()（）]|\([^()]{0,200}\)){1,600}[)）]")


def _blank(match: re.Match[str]) -> str:
    """A quotation as markers of the same length; a comma or full stop just inside its end stays."""
    inner = match[0][1:-1]
    return "\x01" + "\x00" * (len(inner) - 1) + (inner[-1] if inner[-1] in ",." else "\x00") + "\x02"


def mask(text: str) -> str:
    masked = _QUOTED.sub(_blank, text)
    return _BRACKETED.sub(lambda match: match[0][0] + "\x00" * (len(match[0]) - 2) + match[0][-1], masked)


def mask_quotations(text: str) -> str:
    """Code and round brackets stay readable, as they may name another skill."""
    return _QUOTED.sub(lambda match: match[0] if match[0][0] == "`" else _blank(match), text)


def word_count(text: str) -> int:
    """About the number of words in masked text."""
    if text.isascii():
        return len(re.sub(r" \(\x00+\)", "", text).split())
    return len(re.findall(rf"[{CJK}]{{1,2}}|[^\s{CJK}(（\x00)）]+", text))
