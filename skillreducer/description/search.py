"""Delta debugging over one description's parts."""

from collections.abc import Collection, Sequence

from skillreducer.description.clauses import Clauses
from skillreducer.description.ddmin import ddmin
from skillreducer.description.required import first_cue, required_parts
from skillreducer.description.router import Profile, profile
from skillreducer.description.terms import mass, terms, terms_among
from skillreducer.description.trials import Request, Trials, body_requests, shadow
from skillreducer.description.value import Evidence
from skillreducer.engine import Job
from skillreducer.skill.listing import Listing
from skillreducer.skill.text import with_ending

# A part of at least this value gives a request. reports/built-in.md says how it was set.
WORTH_A_TEST = 0.555
# Such a request must keep this much of its lead, so a part goes only if others say most of it.
LEAD_KEPT = 0.6
# Every item counts in a when-to-use list this short.
SHORT_LIST = 4
# The share of a sentence's terms that the body must use too.
ECHO = 0.5


class Search:
    def __init__(
        self,
        job: Job,
        clauses: Clauses,
        evidence: Evidence,
        values: Sequence[float],
        authored: Sequence[Request],
        threshold: float,
    ) -> None:
        self._clauses, self._evidence = clauses, evidence
        listing = Listing(job.skill.name, clauses.text)
        self._original = profile(listing)
        self._named = terms(listing.name)
        self._cue = first_cue(clauses, evidence.texts)
        self._reasons = required_parts(listing, job.rivals, clauses, evidence, self._cue)
        self._sentences = [index for index, part in enumerate(clauses.parts) if part.kind == "sentence"]

        valued = {index for index, value in enumerate(values) if value >= threshold}
        tested = valued - self._off_topic(valued, job.skill.body)
        if threshold == WORTH_A_TEST:
            tested |= self._short_trigger_list()
        requests = [
            *authored,
            *body_requests(job.skill.document),
            *(Request(f"{rival.name} {rival.description[:200]}", False) for rival in job.rivals),
            *(Request(evidence.texts[index], share=LEAD_KEPT) for index in sorted(tested)),
        ]
        pool = [*map(profile, job.rivals), shadow(listing, job.rivals)]
        self.trials = Trials(listing, pool, requests)
        free = sorted(
            set(range(len(clauses.parts))) - self._reasons.keys(), key=lambda index: (values[index], -index)
        )
        self.kept = self._standing(ddmin(free, lambda some: not self._objection(some)))
        self.result = clauses.render(self.kept)

    def _short_trigger_list(self) -> set[int]:
        if self._cue is None:
            return set()
        parts = self._clauses.parts
        sentence = parts[self._cue].sentence
        members = [
            index for index, part in enumerate(parts) if part.sentence == sentence and part.kind != "aside"
        ]
        return set(members) if len(members) < SHORT_LIST else set()

    def _off_topic(self, among: set[int], body: str) -> set[int]:
        """Parts of plain sentences that the body hardly echoes: talk about the skill, not about its job."""
        clauses = self._clauses
        numbers = {clauses.parts[index].sentence for index in among}
        plain = [number for number in numbers if number and not clauses.sentences[number].trigger]
        if not plain or not clauses.text.isascii():
            return set()
        said = {number: terms(clauses.text_of(self._sentences[number])) for number in plain}
        echoed = terms_among(frozenset().union(*said.values()), with_ending(body, "\n")[:20_000])
        idle = {number for number, own in said.items() if mass(own & echoed) < ECHO * mass(own)}
        return {index for index in among if clauses.parts[index].sentence in idle}

    def _standing(self, free: Collection[int]) -> set[int]:
        """The parts that remain: a part goes with the one that holds it."""
        standing: set[int] = set()
        for index, parent in enumerate(self._clauses.parents):
            if (index in free or index in self._reasons) and (parent is None or parent in standing):
                standing.add(index)
        return standing

    def _objection(self, free: Collection[int]) -> str | None:
        """Why a description of these parts would not do."""
        standing = self._standing(free)
        for before, after, sentence in zip(
            self._sentences, self._sentences[1:], self._clauses.sentences[1:], strict=False
        ):
            if sentence.follows_on and after in standing and before not in standing:
                return "the next sentence builds on it"
        said = self._named.union(*(self._evidence.terms[index] for index in standing))
        failure = self.trials.failure(Profile(said & self._original.wanted, self._original.unwanted))
        if failure is None:
            return None
        request = " ".join(failure.text.strip(" ,;").split())[:40]
        return f'"{request}" {"needs it" if failure.should_trigger else "would wrongly reach the skill"}'

    def reason(self, index: int) -> str:
        if index not in self.kept:
            return "no routing test needs it"
        return self._reasons.get(index) or self._objection(self.kept - {index}) or "holds a part that stays"
