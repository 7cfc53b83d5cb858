"""The compress question: a model classifies, rewords and moves spans, and we take what is allowed."""

import re
from functools import partial
from itertools import groupby
from typing import Literal

from msgspec import Struct

from skillreducer.agent.quoting import quoted
from skillreducer.engine import Job
from skillreducer.model_engine import prompts
from skillreducer.model_engine.batches import Batches, size
from skillreducer.model_engine.fences import labelled
from skillreducer.model_engine.literals import invented
from skillreducer.model_engine.plan import Change, Plan, Topic
from skillreducer.model_engine.spans import Passage
from skillreducer.models.concurrency import run_all
from skillreducer.models.seam import Asker, Question
from skillreducer.skill.naming import Namer
from skillreducer.skill.placeholders import placeholders

BODY_AIM = 0.28
REFERENCE_AIM = 0.42
LONGEST_POINTER = 240  # characters

_ONE_LINK_TEXT = re.compile(r"\w[^][<>\\]*(?<![!`])\[\w[^][<>\\]*\](?!\()[^][<>\\]*")


class SpanAnswer(Struct):
    span: int
    kind: Literal["rule", "template", "example", "background", "redundant"]
    action: Literal["reword", "drop", "keep"]
    wording: str = ""
    said_in: list[int] = []
    illustrations: list[str] = []
    to: str = ""
    excerpt: str = ""


class TopicAnswer(Struct):
    topic: str
    pointer: str
    need: float


class ReferenceAnswer(Struct):
    path: str
    need: float
    copied: bool = False


class Compression(Struct):
    # Topics come first, so that a model settles what moves before it words what stays.
    topics: list[TopicAnswer]
    spans: list[SpanAnswer]
    references: list[ReferenceAnswer] = []


def draft(asker: Asker, job: Job, work: Batches) -> Plan:
    every = sorted({*work.body, *(each for group in work.groups for each in group)}, key=lambda p: p.number)
    plan = Plan(job, {passage.number: passage for passage in every})
    questions = [_question(job, work.body, group) for group in work.groups]
    answers = run_all(partial(asker.ask, question, Compression) for question in questions)
    namer = Namer(job.skill)
    for group, answer in zip(work.groups, answers, strict=True):
        _adopt(plan, group, answer, namer)
    return plan


def body_aim(job: Job) -> float:
    budget = job.options.budget
    sizes = budget.exceeded(job.skill, job.options.tokenizer)
    ratios = [budget.limits()[name] / sizes[name] for name in sizes if not name.startswith("description")]
    return min([BODY_AIM, *(0.9 * ratio for ratio in ratios)])


def _question(job: Job, body: list[Passage], group: list[Passage]) -> Question:
    skill, asked = job.skill, {passage.number for passage in group}
    parts = [quoted("description", skill.description or "", skill.name)]
    shown = sorted({*body, *group}, key=lambda passage: passage.number)
    for path, members in groupby(shown, lambda passage: passage.span.file):
        own = list(members)
        editable = size([passage for passage in own if passage.number in asked and not passage.fixed])
        aim = body_aim(job) if path == skill.file_name else REFERENCE_AIM
        goal = f"Aim: its {editable} open tokens become {round(editable * aim)}"
        goal += " left in this file." if path == skill.file_name else ", moved text included."
        parts.append(f"FILE {path!r}. {goal if editable else 'Context only.'}")
        parts += [quoted("span", labelled(p.text), _heading(p, p.number in asked, aim)) for p in own]
    return Question("compress", prompts.COMPRESS, "\n\n".join(parts), 2000 + size(group), skill.name)


def _heading(passage: Passage, asked: bool, aim: float) -> str:
    if passage.fixed or not asked:
        return f"{passage.number}: {'fixed' if asked else 'context'}"
    limit = ", cannot move" if passage.pinned else ", only an excerpt can move" * passage.is_step
    return f"{passage.number}: {passage.tokens} tokens, aim {round(aim * passage.tokens)}{limit}"


def _share(need: float) -> float:
    return min(max(need, 0.02), 1.0)


def _adopt(plan: Plan, group: list[Passage], answer: Compression, namer: Namer) -> None:
    skill = plan.job.skill
    plan.needs |= {each.path: _share(each.need) for each in answer.references}
    copied = {each.path for each in answer.references if each.copied} - {skill.file_name}
    allowed = {p.number: p for p in group if not p.fixed and p.span.file not in copied}
    source = "\n".join([skill.text, *(passage.text for passage in group)])
    conditions = {
        each.topic: (pointer, _share(each.need))
        for each in answer.topics
        if len(pointer := " ".join(each.pointer.split())) <= LONGEST_POINTER
        and pointer.isprintable()
        and _ONE_LINK_TEXT.fullmatch(pointer)
        and not (invented(pointer, source) or placeholders(skill, pointer))
    }
    topics: dict[tuple[str, str], Topic] = {}
    for entry in answer.spans:
        if not (passage := allowed.get(entry.span)):
            continue
        key = passage.span.file, entry.to
        wording, excerpt = _wordings(entry)
        may_move = not passage.pinned and bool(excerpt or not passage.is_step)
        moves = may_move and entry.to in conditions and wording != ""
        if moves and key not in topics:
            topics[key] = Topic(namer.take(entry.to), passage.span.file, *conditions[entry.to])
        said_in = plan.other_spans(entry.span, entry.said_in)
        to = topics[key] if moves else None
        plan.put(entry.span, Change(entry.kind, wording, to, said_in, tuple(entry.illustrations), excerpt))


def _wordings(entry: SpanAnswer) -> tuple[str | None, str]:
    """The span's new text, and its excerpt."""
    if entry.action != "reword":
        return {"keep": None, "drop": ""}[entry.action], ""
    wording, excerpt = tidied(entry.wording), tidied(entry.excerpt)
    return (wording, excerpt or "") if wording else (excerpt, "")


def tidied(wording: str) -> str | None:
    """None for a blank wording: only an explicit drop deletes text."""
    return wording.replace("\r\n", "\n").lstrip("\n").rstrip() or None
