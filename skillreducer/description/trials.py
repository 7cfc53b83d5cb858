"""Routing tests: requests that must reach a skill, or stay away, among its rivals and a shadow."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from skillreducer.description.router import Profile, profile
from skillreducer.description.terms import terms
from skillreducer.skill.listing import Listing
from skillreducer.skill.markdown import Document

MAX_BODY_REQUESTS = 12

_WHEN_HEADING = re.compile(
    r"when to (?:use|apply|activate|invoke)|use (?:this skill )?when|use cases|^triggers?|使用场景"
    r"|适用场景|何时使用",
    re.I,
)
_NEGATED = re.compile(r"\bnot\b|n['’]t\b|不", re.I)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(.*)")


class Request(Struct, frozen=True):
    text: str
    should_trigger: bool = True
    share: float = 0.0  # how much of its lead over the name alone must remain; 0 asks only for a win


class _Trial(Struct, frozen=True):
    request: Request
    terms: frozenset[str]
    bar: float  # the score to beat, or for a near miss to stay under


class Trials:
    """The requests that the original routes rightly and the name alone does not.

    A test that the name-only control passes protects nothing, so it is left out.
    """

    def __init__(self, original: Listing, others: Sequence[Profile], requests: Iterable[Request]) -> None:
        own, control = profile(original), Profile(terms(original.name))
        self._trials: list[_Trial] = []
        for request in dict.fromkeys(requests):
            asked = terms(request.text)
            best = max([0.0, *(other.score(asked) for other in others)])
            score, bare = own.score(asked), control.score(asked)
            if not request.should_trigger:
                if score < best:
                    self._trials.append(_Trial(request, asked, best))
                continue
            # A rival that already wins the request is no excuse for dropping what the request needs.
            bar = max(best if score > best else 0.0, request.share and bare + request.share * (score - bare))
            if (
                (score > best or request.share)
                and bare <= bar < score
                and asked & own.wanted - control.wanted
            ):
                self._trials.append(_Trial(request, asked, bar))

    def __len__(self) -> int:
        return len(self._trials)

    def failure(self, candidate: Profile) -> Request | None:
        """A request that the candidate routes wrongly, if there is one."""
        for index, trial in enumerate(self._trials):
            if (candidate.score(trial.terms) > trial.bar) != trial.request.should_trigger:
                # The next candidate is much like this one, so this trial goes first.
                self._trials.insert(0, self._trials.pop(index))
                return trial.request
        return None


def shadow(original: Listing, rivals: Sequence[Listing]) -> Profile:
    """A skill of the same domain with another job: it has the name's terms and those rivals share."""
    own = profile(original).wanted
    shared = [term for rival in rivals for term in own & profile(rival).wanted]
    return Profile(terms(original.name) | {term for term in shared if shared.count(term) > 1})


def body_requests(document: Document) -> list[Request]:
    """The items of the body's when-to-use lists."""
    requests: list[Request] = []
    inside = negated = False
    for block in document.blocks:
        if block.kind == "heading":
            inside, negated = bool(_WHEN_HEADING.search(block.title)), bool(_NEGATED.search(block.title))
        elif inside and block.kind == "paragraph":
            negated = negated or bool(_NEGATED.search(document.lines[block.end - 1]))
        elif inside and block.kind in ("list", "steps"):
            items = filter(None, map(_ITEM.match, document.lines[block.start : block.end]))
            requests += [Request(item[1].strip()[:300], not negated) for item in items]
    return requests[:MAX_BODY_REQUESTS]
