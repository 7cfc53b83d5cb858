"""Where a sentence could stop and still be whole."""

import re
from collections.abc import Iterator

from skillreducer.description.cues import TRIGGER
from skillreducer.description.lists import CONJUNCTION_WITHIN, SEPARATOR
from skillreducer.description.masking import word_count

# What may open a closing phrase: always, as a mark of punctuation, or where it only gives the means.
_TAIL = re.compile(
    r"(?P<always>,? (?:including|such as|especially|particularly|even (?:if|when|without)|regardless of)"
    r"|, (?:which|so|whether|with|without|designed|(?:cover|ensur|enabl|provid|produc|allow|mak)ing)"
    r"|,? (?:or|and) (?:when(?:ever)?|if|any ?time))\b"
    r"|(?P<mark>\s*—\s*| (?:--?|–) |: |; |：|，(?=包括|包含|涵盖|支持|确保|提供|通过|帮助|实现))"
    r"|(?P<means> (?:with|using|via|through|across|covering|following|featuring|based on|powered by|so that"
    r"|to (?:ensure|help|improve)|by (?=\w+ing)|in an? (?=[\w ,]{3,40} (?:way|manner)\b)))\b"
)
# A clause cannot end on one of these.
_UNFINISHED = re.compile(
    r"(?:\b(?:a|an|the|and|or|of|for|to|on|in|if|by|as|is|are|like|about|when(?:ever)?|with|from|that|this"
    r"|it|any|you|them|these|following|including|claude|skill|consistent|\w+ed|\w+ible"
    r"|(?:say|include|cover|mention|ask|need|want|request|assist|ensure|user|agent|phrase|keyword|trigger)s?"
    r"|terms|words|things|tasks|questions"
    r"|(?:integrat|interact|communicat|connect|compl|align|deal|work|help|walk|go|start|compar|combin|sync"
    r"|replac)\w*)|[,:;])$",
    re.I,
)
_LEADING_CONDITION = re.compile(
    r"\W*(?:(?:when(?:ever)?|if|for|before|after|given|to|while|once)\b|当|當|在|如果)", re.I
)


def tail_starts(text: str, is_trigger: bool) -> Iterator[int]:
    """`text` is a masked sentence without its full stop; a trigger says when to use the skill."""
    if _LEADING_CONDITION.match(text) or "\n-" in text or re.search(r"\bfrom\b.*\bthrough\b", text):
        return
    since = 0
    for match in _TAIL.finditer(text):
        head = text[: match.start()].rstrip()
        clause = head[since:]
        last_item = SEPARATOR.split(clause)[-1]
        in_a_list = last_item != clause and not CONJUNCTION_WITHIN.search(f" {last_item}")
        if (
            word_count(head) < (5 if match["means"] else 4)
            or word_count(clause) < 3
            or _UNFINISHED.search(head[-20:])
        ):
            continue
        if match["mark"] and match["mark"] not in ("; ", "："):
            if text.count(match["mark"]) > 1 and match["mark"] != ": ":
                continue  # a pair of dashes, with the sentence going on after them
        elif in_a_list or (match[0] == "; " and text.count("; ") > 1):
            continue
        if (match["means"] and is_trigger) or (match[0] in (": ", "：") and TRIGGER.search(clause)):
            continue
        since = match.start() + 2
        yield match.start()
