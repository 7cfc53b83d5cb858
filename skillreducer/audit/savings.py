"""What compression would save: the built-in engine is run, in memory, on all skills or on a sample."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b
from math import sqrt

from msgspec import Struct
from msgspec.structs import replace

from skillreducer.audit.results import Estimate, Share
from skillreducer.audit.survey import Survey
from skillreducer.builtin import BuiltInEngine
from skillreducer.description.rivals import Rivals, Siblings
from skillreducer.dumps.entry import Entry
from skillreducer.errors import SkillError
from skillreducer.execution import Executor
from skillreducer.options import Options
from skillreducer.pipeline import reduce_skill
from skillreducer.skill.listing import Listing
from skillreducer.skill.tokens import Tokenizer

SMALLEST_SAMPLE = 50
LARGEST_SAMPLE = 1_000
_SKILLS_PER_SAMPLED = 50
_SAMPLED_SIBLINGS = 16
_CORE_NEED = 0.5
_SKEW_ALLOWANCE = 15  # gives 95% coverage on samples of 50 to 300 marketplace skills


class Sample:
    """The skills whose paths hash highest: uniform, repeatable, and drawn as the stream goes by."""

    def __init__(self, size: int | None) -> None:
        self.size = size
        self._heap: list[tuple[bytes, str, Entry]] = []

    def offer(self, entry: Entry) -> None:
        room = LARGEST_SAMPLE if self.size is None else self.size
        ranked = blake2b(entry.label.encode(), digest_size=8).digest(), entry.label, entry
        if room and not entry.problem:
            (heapq.heappush if len(self._heap) < room else heapq.heappushpop)(self._heap, ranked)

    def take(self, readable: set[str]) -> list[Entry]:
        size = max(SMALLEST_SAMPLE, len(readable) // _SKILLS_PER_SAMPLED) if self.size is None else self.size
        return [entry for _, label, entry in sorted(self._heap, reverse=True) if label in readable][:size]


class Trial(Struct):
    label: str
    description_saving: int = 0
    body_saving: int = 0
    per_run_saving: int = 0
    supplementary: int = 0
    kinds: dict[str, int] = {}


def warm_up(tokenizer: Tokenizer) -> None:
    """Load the engine's code and weights by compressing a made-up skill."""
    sentence = "Use when sorting, naming or filing letters, such as bills, notes and cards. "
    text = f"---\nname: letters\ndescription: {sentence * 4}\n---\n" + f"## Example\n\n{sentence}\n\n" * 2
    _try(tokenizer, (Entry(label="letters", place="letters/SKILL.md", held={"SKILL.md": text.encode()}), ()))


def estimate(
    sample: Sample, surveys: Sequence[Survey], tokenizer: Tokenizer, executor: Executor
) -> Estimate | None:
    """Also notes each measured skill's savings in its row."""
    rows = {survey.row.path: survey.row for survey in surveys}
    entries = sample.take(set(rows))
    if not entries:
        return None
    rivals = _rivals(surveys, {entry.label for entry in entries})
    # The largest go first, so that no worker is left with one at the end.
    entries.sort(key=lambda entry: -rows[entry.label].body_tokens)
    tasks = [(entry, rivals.get(entry.label, ())) for entry in entries]
    trials = sorted(executor.map(partial(_try, tokenizer), tasks, _lost), key=lambda trial: trial.label)
    kinds: Counter[str] = Counter()
    for trial in trials:
        row = rows[trial.label]
        row.description_saving, row.body_saving = trial.description_saving, trial.body_saving
        row.per_run_saving = trial.per_run_saving
        kinds.update(trial.kinds)
    bodies = [rows[trial.label].body_tokens for trial in trials]
    descriptions = [rows[trial.label].description_tokens for trial in trials]

    def share(part: Callable[[Trial], int], wholes: list[int]) -> Share:
        return ratio(list(map(part, trials)), wholes, len(rows))

    supplementary = share(lambda trial: trial.supplementary, bodies)
    return Estimate(
        measured=len(trials),
        sampled=len(trials) < len(rows),
        description_cut=share(lambda trial: trial.description_saving, descriptions),
        body_cut=share(lambda trial: trial.body_saving, bodies),
        per_run_saving=share(lambda trial: trial.per_run_saving, bodies),
        core=replace(supplementary, value=round(1 - supplementary.value, 4)),
        supplementary=supplementary,
        kinds={kind: round(tokens / kinds.total(), 4) for kind, tokens in (+kinds).most_common()},
    )


def ratio(parts: Sequence[int], wholes: Sequence[int], population: int) -> Share:
    """A ratio of sums, with an interval for a sample drawn without replacement."""
    size, whole = len(parts), sum(wholes) or 1
    value = sum(parts) / whole
    if size == 1 and population > 1:
        return Share(round(value, 4), 1.0)
    spread = sum((part - value * of) ** 2 for part, of in zip(parts, wholes, strict=True)) / max(1, size - 1)
    # A few large skills hold most of the saving, so a small sample needs more than the normal 1.96.
    width = 1.96 * (1 + _SKEW_ALLOWANCE / size)
    return Share(round(value, 4), round(width * sqrt(spread * size * (1 - size / population)) / whole, 4))


def _rivals(surveys: Sequence[Survey], chosen: set[str]) -> dict[str, Rivals]:
    """A sample meets only some of its siblings, so that one huge folder is not indexed for a few skills."""
    shelves: defaultdict[str, dict[str, Listing]] = defaultdict(dict)
    wanted = {survey.shelf for survey in surveys if survey.row.path in chosen}
    for survey in surveys:
        path = survey.row.path
        if path in chosen or (survey.shelf in wanted and len(shelves[survey.shelf]) < _SAMPLED_SIBLINGS):
            shelves[survey.shelf][path] = Listing(survey.row.name, survey.description)
    rivals: dict[str, Rivals] = {}
    for siblings in shelves.values():
        shelf = Siblings(siblings)
        rivals |= {path: shelf.rivals(path) for path in chosen.intersection(siblings)}
    return rivals


def _try(tokenizer: Tokenizer, task: tuple[Entry, Rivals]) -> Trial:
    entry, rivals = task
    try:
        result = reduce_skill(entry.skill(), BuiltInEngine(), Options(tokenizer=tokenizer), rivals).result
    except SkillError:
        return _lost(task)
    spans = [decision for decision in result.decisions if decision.lines and decision.need is not None]
    kinds: Counter[str] = Counter()
    for span in spans:
        kinds[span.kind or "unclassified"] += span.tokens
    return Trial(
        entry.label,
        result.before.description - result.after.description,
        result.before.body - result.after.body,
        result.per_run_saving,
        sum(span.tokens for span in spans if (span.need or 0) < _CORE_NEED),
        dict(kinds),
    )


def _lost(task: tuple[Entry, Rivals]) -> Trial:
    """Compression would leave it as it is."""
    return Trial(task[0].label)
