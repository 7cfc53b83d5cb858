"""The tighten question: a second look at a draft of SKILL.md that is still far over its aim.

A model that rewords a long text stays close to its shape, whatever the aim. Shown only its own short
draft, it sees what is still said twice.
"""

from dataclasses import replace

from msgspec import Struct

from skillreducer.agent.quoting import quoted
from skillreducer.model_engine import prompts
from skillreducer.model_engine.drafting import body_aim, tidied
from skillreducer.model_engine.fences import expanded, labelled
from skillreducer.model_engine.plan import Plan
from skillreducer.models.seam import Asker, Question
from skillreducer.options import MIN_BODY_SAVING
from skillreducer.skill.tokens import count

FURTHER_CUT = 0.25  # more than this is not asked, since it would come out of the rules


class Tightened(Struct):
    span: int
    wording: str
    said_in: list[int] = []
    illustrations: list[str] = []


class Tightening(Struct):
    spans: list[Tightened]


def tighten(asker: Asker, plan: Plan) -> None:
    skill, tokenizer = plan.job.skill, plan.job.options.tokenizer
    own = [p for p in plan.passages.values() if p.span.file == skill.file_name and not p.fixed]
    staying = [number for number in plan.passages if plan.home(number) == skill.file_name]
    sizes = {p.number: count(plan.text(p.number), tokenizer) for p in own if p.number in staying}
    now = sum(sizes.values())
    aim = max(round(body_aim(plan.job) * sum(p.tokens for p in own)), round((1 - FURTHER_CUT) * now))
    if now - aim < MIN_BODY_SAVING:
        return
    parts = [
        quoted("description", skill.description or "", skill.name),
        f"Aim: these {now} open tokens become {aim}.",
        *(
            quoted("span", labelled(text), f"{n}: {f'{sizes[n]} tokens' if n in sizes else 'fixed'}")
            for n in staying
            if (text := plan.text(n))
        ),
    ]
    question = Question("tighten", prompts.TIGHTEN, "\n\n".join(parts), 2000 + 2 * now, skill.name)
    for entry in asker.ask(question, Tightening).spans:
        if sizes.get(entry.span):
            _adopt(plan, entry)


def _adopt(plan: Plan, entry: Tightened) -> None:
    change = plan.change(entry.span)
    said_in = plan.other_spans(entry.span, entry.said_in)
    wording = expanded(tidied(entry.wording) or "", plan.text(entry.span))
    if wording or (said_in and not change.excerpt):
        said_in = tuple(dict.fromkeys([*change.said_in, *said_in]))
        illustrations = (*change.illustrations, *entry.illustrations)
        tightened = replace(change, wording=wording.rstrip(), said_in=said_in, illustrations=illustrations)
        plan.put(entry.span, tightened)
