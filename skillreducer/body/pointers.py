"""Pointers: a condition that an agent can act on, and an order to read before acting. Never a summary."""

import re
from collections import Counter

from msgspec import Struct

from skillreducer.body.classifier import Need
from skillreducer.body.phrases import PHRASES
from skillreducer.body.planning import Move
from skillreducer.body.sections import Section

MAX_TITLE = 70
MAX_HEADINGS = 16
MAX_LABELS = 6

# A heading that matches takes that role's phrase.
_ROLES = {
    "trouble": re.compile(
        r"troublesho|common (?:issues|problems|errors)|known issues|(?:errors?|issues|problems) (?:and|&) "
        r"|(?:exit|error) codes|pitfalls|mistakes|anti-?patterns"
        r"|故障|排错|常见问题|常見問題|トラブル|문제 해결"
    ),
    "setup": re.compile(
        r"^(?:install\w*|set-?up|prerequisites|first.time \w+|(?:initial|environment) setup)\b"
        r"|安装|安裝|インストール|설치"
    ),
    "example": re.compile(
        r"\bexamples?\b|case stud|示例|範例|案例|使用例|예시|ejemplo|exempl|beispiel|пример"
    ),
    "lookup": re.compile(
        r"glossary|\breferences?\b|resources$|further reading|see also|related skills|links$"
        r"|cheat.?sheet|terminology|术语|速查"
    ),
}
_RARE_ROLES = {"trigger": "scope", "background": "background", "redundant": "lookup"}
_NUMBERING = re.compile(r"^[^\w(\[\"“`.@/$-]*(?:(?:[A-Za-z]+ )?\d+(?:\.\d+)*[.:)] +|\d+(?:\.\d+)+ +|Q: )?")
# A heading is repeated as plain words: it must not turn into a link, a tag or a placeholder.
_ACTIVE = re.compile(r"[\[\]<>`*\\$@!{}|]")
# Headings made of these name no subject, so they give an agent no condition to act on.
_VAGUE_WORDS = """
    additional advanced and basic best case common concept consideration core detail example feature for
    general guide guideline implementation important instruction key more note operation other pattern
    practice pro quick scenario start success task technique tip topic trick usage use workflow
"""
_VAGUE = frozenset(_VAGUE_WORDS.split())
# A heading that is an order or a question is quoted where it stands inside a sentence.
_NO_NOUN_PHRASE = re.compile(
    r"(?:use|add|get|create|run|find|make|keep|prefer|how|when|where|why|what) |.*\?$", re.I
)
# The bold label that opens a line or list item, and the first cell of a table's row.
_LABEL = re.compile(
    r"^(?:[-*+] |\d+\. )?\*\*([^*\n]{3,50})\*\*|(?<=\|\n)\| *([^|\n:-][^|\n]{1,40}?) *\|", re.M
)


class Signpost(Struct, frozen=True):
    """What a pointer says of some moved sections."""

    role: str  # which of the Phrases fits
    subject: str  # the heading over all of them
    topics: list[str]  # their parts
    titled: bool  # one section, whose heading stays above the pointer

    @property
    def actionable(self) -> bool:
        return self.role != "task" or not all(map(_is_vague, self.topics or [self.subject]))

    def pointer(self, path: str, language: str) -> str:
        phrases = PHRASES[language]
        phrase: str = getattr(phrases, self.role)
        topics = self.topics or [self.subject]
        if self.role == "task" and not (self.titled and self.topics):
            topics = [f'"{each}"' if _NO_NOUN_PHRASE.match(each) else each for each in topics]
        named = phrases.separator.join(topics)
        if self.role == "task" and self.titled and self.topics and not _is_vague(self.subject):
            named = f"{self.subject} ({named})"
        elif self.role == "task" and phrases.alternative and len(topics) > 1 and topics[-1] != "…":
            named = ", ".join(topics[:-1]) + phrases.alternative + topics[-1]
        elif not self.topics and self.role in ("trouble", "example", "setup"):
            phrase = re.sub(r" ?[:：] ?\{topics\}", "", phrase)  # the heading above says as much
        return phrase.format(link=f"[{path.rpartition('/')[2]}]({path})", path=path, topics=named)


def signpost(move: Move, sections: list[Section], needs: list[Need]) -> Signpost:
    moved = [sections[index] for index in move.sections]
    head = moved[0]
    tops = [section for section in moved if section.level == head.level]
    parent = None if head.parent is None else sections[head.parent]
    above = topic(parent.title) if parent and parent.level > 1 else ""
    if len(tops) > 1:
        role = _role(above, move, sections, needs) if above else "background"
        return Signpost(role, above or role, _distinct([section.title for section in tops]), titled=False)
    subject = topic(head.title)
    role = _role(subject, move, sections, needs)
    if role == "task":
        role = _role(above, move, sections, needs)
    topics = _distinct([section.title for section in moved if section.parent == move.sections[0]])
    if role in ("background", "scope"):
        topics = []
    elif not topics and (role == "trouble" or _is_vague(subject)):
        labels = _distinct([bold or cell for bold, cell in _LABEL.findall(head.text)], MAX_LABELS)
        topics = labels if len(labels) > 1 else []
    return Signpost(role, subject, topics, titled=True)


def topic(title: str) -> str:
    """A heading without its number, emoji or markup."""
    plain = " ".join(_ACTIVE.sub("", _NUMBERING.sub("", title[:300])).split()).rstrip(".:：。")
    return plain if len(plain) <= MAX_TITLE else plain[:MAX_TITLE].rsplit(" ", 1)[0]


def _distinct(titles: list[str], most: int = MAX_HEADINGS) -> list[str]:
    topics = list(dict.fromkeys(filter(None, map(topic, titles))))
    return topics[:most] + ["…"] * (len(topics) > most)


def _is_vague(title: str) -> bool:
    return all(
        word.removesuffix("s") in _VAGUE or word in _VAGUE for word in re.findall(r"[^\W\d]+", title.lower())
    )


def _role(title: str, move: Move, sections: list[Section], needs: list[Need]) -> str:
    named = next((role for role, cue in _ROLES.items() if cue.search(title.lower())), None)
    if named or not move.rare:
        return named or "task"
    kinds: Counter[str] = Counter()
    for index in move.sections:
        kinds[needs[index].kind] += sections[index].tokens
    return _RARE_ROLES.get(kinds.most_common(1)[0][0], "task")
