"""An audit from start to end: survey each skill, then look at them together."""

import heapq
import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from itertools import chain, islice, pairwise
from pathlib import Path
from sys import intern

from platformdirs import user_cache_path

from skillreducer.audit.budgets import fit
from skillreducer.audit.credentials import scanner
from skillreducer.audit.findings import RULES, Finding
from skillreducer.audit.likeness import mark_likeness
from skillreducer.audit.results import Audit, Distribution, Fit, Kind, Row
from skillreducer.audit.savings import Sample, estimate, warm_up
from skillreducer.audit.survey import Survey, lost_survey, survey
from skillreducer.dumps.entry import Entry
from skillreducer.dumps.reading import read_entries
from skillreducer.execution import Executor, Processes
from skillreducer.harnesses import HARNESSES
from skillreducer.journal import Journal
from skillreducer.skill.find import Paths, as_paths
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, Tokenizer, count

WORTH_LISTING = 10
_BINS_PER_DOUBLING = 2

Progress = Callable[[Iterator[Survey]], Iterable[Survey]]


def audit(
    paths: Paths,
    *,
    sample: int | None = None,
    harnesses: Iterable[str] = HARNESSES,
    tokenizer: Tokenizer = DEFAULT_TOKENIZER,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Audit the skills in folders and dumps, changing none of them.

    `sample` is how many skills the savings are measured on: 0 for none, None for a size to suit the input.
    """
    named = as_paths(paths)
    executor = executor or Processes()
    notes: list[str] = []
    drawn = Sample(sample)
    journal = Journal(_journal_file(named), Survey, tokenizer)
    with journal.recording():
        stream = _surveys(read_entries(named, notes), tokenizer, drawn, journal, executor)
        surveys = sorted(progress(stream) if progress else stream, key=lambda each: each.row.path)
        sound = [each for each in surveys if not each.row.error]
        savings = estimate(drawn, sound, tokenizer, executor)
    mark_likeness(sound)
    budgets = {key: fit(key, HARNESSES[key], sound) for key in harnesses}
    findings = [*_overflows(budgets, sound), *chain.from_iterable(map(_settled_findings, surveys))]
    rows = [each.row for each in surveys]
    counts = Counter(finding.id for finding in findings)
    skills = Counter(kind for row in rows for kind in row.findings)
    return Audit(
        tokenizer=tokenizer,
        total=len(rows),
        failed=len(rows) - len(sound),
        listing=distribution(each.row.listing_tokens for each in sound),
        body=distribution(each.row.body_tokens for each in sound),
        estimate=savings,
        worth_compressing=_worth_compressing(rows, all_measured=bool(savings and not savings.sampled)),
        budgets=budgets,
        kinds={key: Kind(*rule, counts[key], skills[key]) for key, rule in RULES.items() if counts[key]},
        notes=notes,
        findings=findings,
        skills=rows,
    )


def _journal_file(paths: Sequence[Path]) -> Path:
    key = blake2b(os.fsencode("\0".join(str(path.absolute()) for path in paths)), digest_size=12).hexdigest()
    return user_cache_path("skillreducer", appauthor=False) / "audits" / f"{key}.jsonl"


def _surveys(
    entries: Iterator[Entry],
    tokenizer: Tokenizer,
    drawn: Sample,
    journal: Journal[Survey],
    executor: Executor,
) -> Iterator[Survey]:
    resumed: list[Survey] = []

    def unfinished() -> Iterator[Entry]:
        for entry in entries:
            drawn.offer(entry)
            with suppress(OSError):
                if journal.earlier and (done := journal.earlier.pop(entry.stamp(entry.files()), None)):
                    resumed.append(done)
                    continue
            yield entry

    pending = unfinished()
    first = list(islice(pending, 1))
    if first:  # loaded here, once, for forked workers to inherit; the scanner may be loading meanwhile
        count("", tokenizer)
        if drawn.size != 0:
            warm_up(tokenizer)
        scanner()
    for each in executor.map(partial(survey, tokenizer), chain(first, pending), lost_survey):
        journal.add(each.stamp, each)
        each.stamp, each.shelf = "", intern(each.shelf)
        yield each
    yield from resumed


def _settled_findings(each: Survey) -> list[Finding]:
    for finding in each.findings:
        # Shared strings: at a million skills, copies of them would be most of the memory.
        finding.id, finding.skill = intern(finding.id), each.row.path
        if finding.file == finding.skill:
            finding.file = finding.skill
    each.row.findings = tuple(sorted({finding.id for finding in each.findings}))
    return sorted(each.findings, key=lambda finding: (finding.file, finding.line, finding.id))


def _overflows(budgets: dict[str, Fit], surveys: Sequence[Survey]) -> Iterator[Finding]:
    """One finding, placed at the longest entry of the listing."""
    if rooms := [f"{key} {each.room_for:,}" for key, each in budgets.items() if not each.fits]:
        longest = max(surveys, key=lambda each: each.row.listing_tokens)
        message = f"{len(surveys):,} skills, with room for about: {', '.join(rooms)}"
        yield Finding("catalogue-too-large", longest.row.path, longest.description_line, message)


def _worth_compressing(rows: Sequence[Row], all_measured: bool) -> list[Row]:
    """By what they would save or, where that was not measured for all, by what they cost."""

    def worth(row: Row) -> int:
        if all_measured:
            return (row.per_run_saving or 0) + (row.description_saving or 0)
        return 0 if row.compressed or row.copy_of else row.body_tokens

    return [row for row in heapq.nlargest(WORTH_LISTING, rows, key=worth) if worth(row) > 0]


def distribution(values: Iterable[int]) -> Distribution:
    sizes = sorted(values)
    if not sizes:
        return Distribution(0, 0, 0, 0, 0, 0, [])
    steps = range(_BINS_PER_DOUBLING * sizes[-1].bit_length() + 1)
    edges = sorted({0, *(round(2 ** (step / _BINS_PER_DOUBLING)) for step in steps)})
    histogram = [
        (low, bisect_left(sizes, high) - bisect_left(sizes, low))
        for low, high in pairwise(edges)
        if high > sizes[0] and low <= sizes[-1]
    ]
    median, p90, p99 = (sizes[(len(sizes) * percent - 1) // 100] for percent in (50, 90, 99))
    return Distribution(sum(sizes), round(sum(sizes) / len(sizes), 1), median, p90, p99, sizes[-1], histogram)
