"""Stage one: search under the local router, then check on requests that the search never saw."""

from collections.abc import Iterable, Sequence

from skillreducer.description.cues import EXCLUSION, RESTRICTION, TRIGGER
from skillreducer.description.ddmin import ddmin
from skillreducer.description.router import profile, scores
from skillreducer.description.trials import Request, Trials, body_requests
from skillreducer.engine import Decision, Job, Proposal, Verdict
from skillreducer.model_engine.describing import (
    LENGTHS,
    Clause,
    Description,
    describe,
    is_open,
    is_thin,
    over_budget,
)
from skillreducer.model_engine.harness import Harness, RealCheck
from skillreducer.model_engine.judging import judge
from skillreducer.model_engine.literals import invented
from skillreducer.models.seam import Asker
from skillreducer.options import MIN_DESCRIPTION_SAVING
from skillreducer.skill.candidate import build
from skillreducer.skill.checks import CheckFailed
from skillreducer.skill.listing import Listing
from skillreducer.skill.tokens import count

CHECK = "routing"
MOST_CLAUSES = 40
MOST_REQUESTS = 12
FEWEST_REQUESTS = 4
RESTORATIONS = 3
LONGEST = 1024  # characters, by the Agent Skills specification
# The local router knows no synonyms, so on balance it may lose this share of the unseen requests. The judge
# may lose none. A stricter share gave far longer descriptions, and MiniLM routed them no better.
LOCAL_LOSS = 0.25


class _LocalRouter:
    def __init__(self, original: Listing, others: Sequence[Listing], requests: Iterable[Request]) -> None:
        self._name = original.name
        profiles = [profile(other) for other in others]
        self._trials = [Trials(original, profiles, [request]) for request in requests]

    def losses(self, description: str) -> int:
        candidate = profile(Listing(self._name, description))
        return sum(trial.failure(candidate) is not None for trial in self._trials)


def _routed(listing: Listing, others: Sequence[Listing], requests: Iterable[Request]) -> int:
    """How many requests the local router gets right. New words can win one that the original lost."""
    right = 0
    for request in requests:
        own, *rest = scores(request.text, [listing, *others])
        right += (own > max([0.0, *rest])) == request.should_trigger
    return right


def reduce_description(asker: Asker, job: Job, harness: Harness | None) -> Proposal:
    if not is_open(job):
        return Proposal()
    skill = job.skill
    original = Listing(skill.name, skill.description or "")
    answer = describe(asker, job)
    wanted, unwanted = _requests(answer.requests, True), _requests(answer.near_misses, False)
    if len(wanted) < FEWEST_REQUESTS:
        return _kept(job, "the model wrote too few requests to test a new one")
    others = [*job.rivals, Listing(answer.shadow_name, answer.shadow_description)]
    others = [other for other in others if other.name != skill.name]
    search = _LocalRouter(original, others, [*wanted[::2], *unwanted[::2], *body_requests(skill.document)])
    unseen = [*wanted[1::2], *unwanted[1::2]]
    least = _routed(original, others, unseen) - LOCAL_LOSS * len(unseen)
    ladder = [
        text
        for text in _candidates(job, answer, search)
        if _is_sound(job, text) and _routed(Listing(skill.name, text), others, unseen) >= least
    ]
    if not ladder:
        return _kept(job, "no shorter wording passed the local router and kept its cues")

    requests = [*wanted, *unwanted]
    right = judge(asker, skill.name, [original.description, "", *ladder], others, requests)
    if original.description not in right:
        return _kept(job, "the model misrouted a planted request")
    before = right[original.description]
    real = RealCheck(harness, job, [request.text for request in wanted[1::2]]) if harness else None
    for text in ladder:
        after = right.get(text, set())
        enough = after > before or not original.description if is_thin(skill) else True
        routes = after >= before and 2 * len(after.intersection(wanted)) > len(wanted)
        if routes and enough and (not real or real.passes(text)):
            control = len(right[""]) if "" in right else "not judged"
            detail = f"{len(after)} of {len(requests)} requests; original {len(before)}, name alone {control}"
            return _accepted(job, text, detail, real)
    return _kept(job, "no new wording routed well enough")


def _requests(texts: list[str], should_trigger: bool) -> list[Request]:
    distinct = dict.fromkeys(filter(None, map(str.strip, texts)))
    return [Request(text, should_trigger) for text in distinct][:MOST_REQUESTS]


def _joined(texts: Iterable[str]) -> str:
    sentences = (" ".join(text.split()) for text in texts if text.strip())
    return " ".join(f"{text}." if text[-1].isalnum() else text for text in sentences)


def _candidates(job: Job, answer: Description, search: _LocalRouter) -> list[str]:
    """Best first: the polished rewrite, then whatever is shortest."""
    clauses = list(dict.fromkeys(answer.clauses))[:MOST_CLAUSES]
    firsts = {clause.role: clause for clause in reversed(clauses)}.values()
    optional = [clause for clause in clauses if clause.role != "not" and clause not in firsts]

    def worded(kept: Iterable[Clause]) -> str:
        cut = set(optional).difference(kept)
        return _joined(clause.short for clause in clauses if clause not in cut)

    floor = search.losses(worded(optional))
    needed = ddmin(optional[::-1], lambda kept: search.losses(worded(kept)) <= floor)
    rewrites = [_joined([text]) for text in answer.rewrites[: len(LENGTHS)]]
    restored = [_restored(text, [*needed, *firsts], search) for text in rewrites[:1]]
    texts = dict.fromkeys([*rewrites, *restored, worded(needed), worded(optional)])
    # Going below the polished rewrite earns nothing: it would shed words that no trial happened to use.
    least = count(rewrites[0], job.options.tokenizer) if rewrites else 0
    return sorted(texts, key=lambda text: max(count(text, job.options.tokenizer), least))


def _restored(text: str, clauses: list[Clause], search: _LocalRouter) -> str:
    """The text with the clauses that help it most put back."""
    for _ in range(RESTORATIONS):
        text = min([text, *(_joined([text, clause.short]) for clause in clauses)], key=search.losses)
    return text


def _is_sound(job: Job, text: str) -> bool:
    skill, tokenizer = job.skill, job.options.tokenizer
    old = skill.description or ""
    saving = count(old, tokenizer) - count(text, tokenizer)
    if not is_thin(skill) and saving < (1 if over_budget(job) else MIN_DESCRIPTION_SAVING):
        return False
    if not 0 < len(text) <= LONGEST or not text.isprintable() or set("<>") & set(text) - set(old):
        return False
    if EXCLUSION.search(old) and not (EXCLUSION.search(text) or RESTRICTION.search(text)):
        return False
    if (TRIGGER.search(old) and not TRIGGER.search(text)) or invented(text, skill.text):
        return False
    try:
        build(skill, text, [])
    except CheckFailed:
        return False
    return True


def _decision(job: Job, kept: bool, reason: str) -> Decision:
    tokens = count(job.skill.description or "", job.options.tokenizer)
    return Decision("description", "kept" if kept else "reworded", reason, tokens, kind="trigger")


def _kept(job: Job, reason: str) -> Proposal:
    note = f"the description is left as it was: {reason}"
    return Proposal(decisions=[_decision(job, True, reason)], notes=[note])


def _accepted(job: Job, text: str, detail: str, real: RealCheck | None) -> Proposal:
    in_harness = Verdict("real harness", None)
    if real:
        tried = len(real.baseline)
        in_harness = Verdict(
            "real harness", True if tried else None, f"{tried} requests trigger the original"
        )
    verdicts = [Verdict(CHECK, True, detail), in_harness]
    return Proposal(text, decisions=[_decision(job, False, detail)], verdicts=verdicts)
