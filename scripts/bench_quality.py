"""Score the built-in engine on the held-out labels, and write reports/built-in.md with its plot.

    python scripts/bench_quality.py heldout/skills --judge SPEC

Exits 4 while `exchange:` waits for answers. Needs the `train` extra.
"""

import argparse
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
from body_measures import measures, tally
from description_measures import blind_reading, under_judge, under_minilm
from labelled import HELD_OUT, ROOT, Labelled, load
from minilm import MiniLM
from tables import markdown_table

from skillreducer.body.classifier import classify
from skillreducer.body.moving import UNDER_BUDGET, divide
from skillreducer.body.planning import Caution
from skillreducer.body.sections import split_sections
from skillreducer.builtin import BuiltInEngine
from skillreducer.description.rivals import rivals_on_disk
from skillreducer.engine import Job
from skillreducer.errors import Exit, Waiting
from skillreducer.models.concurrency import run_all
from skillreducer.models.model import open_model
from skillreducer.options import STAGES, Options
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, count_each

REPORTS = ROOT / "reports"
CAUTIONS = [Caution(loss=8, risk=2500), Caution(loss=5, risk=1500), Caution(), Caution(loss=3, risk=500)]
CAUTIONS += [UNDER_BUDGET[0], Caution(loss=2, risk=0), UNDER_BUDGET[-1]]


def body_curve(items: list[Labelled]) -> dict[Caution, dict[str, float]]:
    tallies = {caution: [] for caution in CAUTIONS}
    for item in items:
        sections = split_sections(item.skill.document, DEFAULT_TOKENIZER)
        needs = classify(item.skill, sections)
        for caution, rows in tallies.items():
            rows.append(
                tally(item, divide(Job(item.skill, Options(), STAGES), sections, needs, caution).edits)
            )
    return {caution: measures(rows) for caution, rows in tallies.items()}


def plot(curve: dict[Caution, dict[str, float]]) -> None:
    plt.rcParams |= {"svg.hashsalt": "skillreducer", "svg.fonttype": "none"}
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    for name in ("body cut", "per-run saving", "skills under 80% recall"):
        axes.plot(
            *zip(*((100 * row["core recall"], 100 * row[name]) for row in curve.values()), strict=True),
            "o-",
            label=name,
        )
    axes.axvline(100 * curve[Caution()]["core recall"], color="grey", linestyle=":", label="default")
    axes.set(xlabel="core recall (%)", ylabel="%", ylim=(0, None))
    axes.legend(frameon=False)
    figure.savefig(REPORTS / "saving-against-recall.svg", metadata={"Date": None})


def description_section(items: list[Labelled], judge_spec: str) -> str:
    rivals, engine = rivals_on_disk(item.file for item in items), BuiltInEngine()
    originals = [item.skill.description or "" for item in items]
    shortened = [
        engine.propose(Job(item.skill, Options(), ("description",), rivals.get(item.file, ()))).description
        or text
        for item, text in zip(items, originals, strict=True)
    ]
    versions = {"Original": originals, "Built-in engine": shortened, "Name only": [""] * len(items)}
    embed, judge = MiniLM(), open_model(judge_spec)
    weak = [under_minilm(embed, items, texts) for texts in versions.values()]
    embed.save()
    asks = [
        partial(under_judge, judge, items, texts, f"list{number}")
        for number, texts in enumerate(versions.values())
    ]
    *strong, prose = run_all([*asks, partial(blind_reading, judge, originals, shortened)], 4)
    rows = [
        (
            name,
            f"{1 - sum(count_each(texts)) / sum(count_each(originals)):.1%}",
            f"{mini[0]} ({mini[0] / weak[0][0]:.1%})",
            mini[1],
            f"{judged[0]} ({judged[0] / strong[0][0]:.1%})",
            judged[1],
        )
        for (name, texts), mini, judged in zip(versions.items(), weak, strong, strict=True)
    ]
    header = (
        "Description",
        "Cut",
        "MiniLM: right",
        "MiniLM: false triggers",
        "Judge: right",
        "Judge: false triggers",
    )
    return f"""## Descriptions

{len(items)} descriptions of over 45 tokens from {len({item.group for item in items})} authors, \
all in one listing. Each has three hard
requests and one near miss, model-written and never shown to the engine. The judge is a strong model that
may also load no skill; each version of the listing had its own answerer.

{markdown_table(header, rows)}

Reading {prose.total()} changed pairs blind, a strong model found the original better written in \
{prose["original"]}, the shortened
one in {prose["shortened"]}, and no difference in {prose["equal"]}.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--judge", required=True)
    arguments = parser.parse_args()
    descriptions = description_section(load(HELD_OUT, "descriptions", arguments.trees), arguments.judge)
    bodies = load(HELD_OUT, "bodies", arguments.trees)
    curve = body_curve(bodies)
    plot(curve)
    settings = {
        "Default": Caution(),
        "Under a budget, first try": UNDER_BUDGET[0],
        "Under a budget, last try": UNDER_BUDGET[-1],
    }
    rows = [
        (name, *(f"{value:.1%}" for value in curve[caution].values())) for name, caution in settings.items()
    ]
    (REPORTS / "built-in.md").write_text(
        f"""# The built-in engine on held-out repositories

Made by `python scripts/bench_quality.py heldout/skills --judge SPEC`. No training used these
repositories. Two description choices did touch them: [the study](study.md) led to one rule, and the threshold
was set with the token cut over a tree that includes some of them in view. All labels are
model-labelled; [measures.md](../docs/measures.md) defines each figure.

## Bodies

{len(bodies)} skills from {len({item.group for item in bodies})} authors, unchanged ones included.

{markdown_table(("Setting", *(name.capitalize() for name in curve[Caution()])), rows)}

![Saving against core recall](saving-against-recall.svg)

{descriptions}""",
        encoding="utf-8",
    )


if __name__ == "__main__":
    try:
        main()
    except Waiting as waiting:
        print(waiting)
        raise SystemExit(Exit.WAITING) from None
