"""The items that a list within a sentence can lose and still read well."""

import re
from collections.abc import Iterator

from skillreducer.description.masking import word_count

Item = tuple[int, int, int, int]  # start, end, its place in its list, and the length of that list

SEPARATOR = re.compile(r"[,;](?=\s)|[，、；]|(?<=,\x02)(?= )|\n(?=\s*[-*•] )| \|(?= )")
_CONJUNCTION = re.compile(
    r"\s*(?:(?:and/or|and|or|plus|then|but|&|y|o|e|ou|et|und|oder|и|или)\s|或者?|以?及|和|并|または)"
)
CONJUNCTION_WITHIN = re.compile(r"\s(?:and|or|&|and/or|y|o|e|ou|et|und|oder|и|или)\s|或|及|和")
# How a list item opens. Items of one list open alike.
_SHAPES = re.compile(
    r"(?P<bullet>[-*•] )|(?P<quotation>\x01[^ ]*$)"
    r"|(?P<condition>(?:when(?:ever)?|if|after|before|while|where|whether|how|what|why)\b)"
    r"|(?P<preposition>(?:for|to|in|on|with|from|by|at|as|about|into|via)\b)"
    r"|(?P<act>(?:(?:the )?user |you )?(?:(?:ask|want|need|mention|say)s?|is|has|shares|uploads)\b)"
    r"|(?P<clause>(?:not|no|never|then|but|so|which|that|it|they|you|use|etc"
    r"|e\.g|i\.e|including|such|even|especially)\b)"
    r"|(?P<gerund>\w{3,}ing )"
)


def deletable_items(masked: str, start: int, end: int) -> Iterator[Item]:
    """Items that have a like item after them. The first is fused with its lead-in, and stays."""
    cuts = list(SEPARATOR.finditer(masked, start, end))
    for strong in ("\n", ";", "；"):
        if sum(cut[0] == strong for cut in cuts) > 1:
            cuts = [cut for cut in cuts if cut[0] == strong]
    if any(cut[0] == "、" for cut in cuts) and not re.search("[\u3040-\u30ff]", masked[start:end]):
        cuts = [cut for cut in cuts if cut[0] == "、"]
    edges = [*(cut.start() for cut in cuts), end]
    chunks = [masked[cut.end() : edge].strip() for cut, edge in zip(cuts, edges[1:], strict=True)]
    closers = [at for at, chunk in enumerate(chunks) if _CONJUNCTION.match(chunk)]
    for at, chunk in enumerate(chunks):
        following = chunks[at + 1] if at + 1 < len(chunks) else None
        if at in closers or (following is not None and cuts[at][0] != cuts[at + 1][0]):
            continue
        if following is None:
            deletable = at > 1 and not closers and _ends_open_list(chunks[at - 1], chunk, cuts[at][0])
        else:
            deletable = _is_like(
                chunk, _CONJUNCTION.sub("", following, 1) if at + 1 in closers else following
            )
        first = max((closer + 1 for closer in closers if closer < at), default=0)
        last = min((closer for closer in closers if closer > at), default=len(chunks) - 1)
        rank, length = at - first + 1, last - first + 2
        # Short items look arbitrary in a pair, and a single word is too little to gain from a short list.
        slight = (rank == 1 and word_count(chunk) < 5) or (
            length <= 5 and word_count(chunk) == 1 and _shape(chunk) != "quotation"
        )
        if deletable and not slight:
            yield edges[at], edges[at + 1], rank, length


def _shape(chunk: str) -> str | None:
    match = _SHAPES.match(chunk)
    return match and match.lastgroup


def _is_like(chunk: str, following: str) -> bool:
    """Whether the next chunk can take this one's place. If not, this one may start a list of its own."""
    shape, next_shape = _shape(chunk), _shape(following)
    if shape == "clause" or (re.search("[:：，或及和]", chunk) and shape != "bullet"):
        return False
    if shape is not None and shape == next_shape:
        return True
    if shape == "quotation":
        return following.startswith("\x01") or next_shape in ("condition", "act")
    if shape is not None or "\x01" in chunk or next_shape == "clause":
        return False
    size, next_size = word_count(chunk), word_count(following)
    return size <= min(next_size + 1 + (next_size > 1), 8)


def _ends_open_list(before: str, chunk: str, separator: str) -> bool:
    """Whether the last chunk is one more keyword, with nothing after it that the others share."""
    if separator == "\n":
        return True
    if _shape(chunk) == "quotation" == _shape(before):
        return not before.endswith(",\x02")
    plain = _shape(chunk) is None and not CONJUNCTION_WITHIN.search(chunk)
    return plain and separator != "、" and word_count(chunk) <= min(word_count(before) + 1, 4)
