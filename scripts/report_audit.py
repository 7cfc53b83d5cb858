"""Write reports/marketplace-audit.md and its plots.

    python scripts/report_audit.py MARKET/skills

MARKET is a checkout of aiskillstore/marketplace. Timings are those that bench_audit.py last stored.
"""

import argparse
import json
import os
from pathlib import Path

from tables import markdown_table

from skillreducer.audit.plots import plots
from skillreducer.audit.results import Audit, Estimate
from skillreducer.audit.run import audit
from skillreducer.audit.tables import headline, sections

REPORTS = Path(__file__).resolve().parent.parent / "reports"
FIGURES = REPORTS / "marketplace-audit"


def totals(report: Audit) -> str:
    """Without the lists that name other people's skills."""
    return "\n\n".join(
        f"## {section.title}\n\n{markdown_table(section.header, section.rows, section.left)}"
        for section in sections(report)
        if section.header[0] != "skill"
    )


def beside_the_paper(report: Audit, estimate: Estimate) -> str:
    undescribed = sum(not row.description_characters for row in report.skills if not row.error)
    kinds = {"rule": "38.5%", "background": "40.7%", "example": "12.9%", "template": "7.6%"}
    rows = [
        ["Skills", f"{report.total:,}", "55,315"],
        ["No description", f"{undescribed / report.total:.1%}", "26.4%"],
        *([f"Body: {kind}", f"{estimate.kinds.get(kind, 0):.1%}", paper] for kind, paper in kinds.items()),
        ["Description cut", f"{estimate.description_cut.value:.1%}", "48%"],
        ["Body cut", f"{estimate.body_cut.value:.1%}", "39%"],
        ["Saving per run", f"{estimate.per_run_saving.value:.1%}", "26.8%, at best"],
    ]
    return markdown_table(["", "This marketplace", "The paper"], rows)


def stored(name: str) -> list[tuple[int, dict]]:
    figures = json.loads((FIGURES / f"{name}.json").read_text())
    return sorted(((int(key.split()[0]), each) for key, each in figures.items()), key=lambda pair: pair[0])


def speed() -> str:
    rows = [
        [
            f"{size:,}",
            each["layout"],
            f"`{name}`",
            *(f"{seconds[clock]:.2f}" for clock in ("wall", "cpu")),
            *(f"{each['seconds']['agnix'][clock] / seconds[clock]:.1f}" for clock in ("wall", "cpu")),
            str(each["runs"]),
            str(each["load"]),
        ]
        for size, each in stored("speed")
        for name, seconds in each["seconds"].items()
    ]
    header = ["Skills", "Layout", "Command", "Wall s", "CPU s", "Speed, wall", "Speed, CPU", "Runs", "Load"]
    return markdown_table(header, rows, left=3)


def scale() -> str:
    rows = [
        [
            f"{size:,}",
            *(f"{each[key]:,.0f}" for key in ("wall", "cpu")),
            f"{1000 * each['cpu'] / size:.2f}",
            f"{each['peak_mib']:,.0f}",
            str(each["load"]),
        ]
        for size, each in stored("scale")
    ]
    return markdown_table(
        ["Rows", "Wall s", "CPU s", "CPU ms a row", "Peak MiB, all processes", "Load"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("market", type=Path)
    parser.add_argument("--sample", type=int, default=1000)
    args = parser.parse_args()
    os.chdir(args.market)  # the sample is drawn by path
    report = audit(".", sample=args.sample)
    if not report.estimate:
        parser.error("no skill was measured")
    drawn = plots(report)
    for name, svg in drawn.items():
        (FIGURES / f"{name}.svg").write_text(svg + "\n")
    page = (REPORTS.parent / "scripts" / "report_audit.md").read_text()
    (REPORTS / "marketplace-audit.md").write_text(
        page.format(
            headline=headline(report),
            plots="\n".join(f"![{name}](marketplace-audit/{name}.svg)" for name in drawn),
            paper=beside_the_paper(report, report.estimate),
            totals=totals(report),
            speed=speed(),
            scale=scale(),
        )
    )


if __name__ == "__main__":
    main()
