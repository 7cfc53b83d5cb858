"""An audit's summary as rows of text, for the terminal and the page alike."""

from collections.abc import Callable

from skillreducer.audit.results import Audit, Estimate, Row, Share
from skillreducer.harnesses import HARNESSES
from skillreducer.skill.text import counted
from skillreducer.tables import Table

_NAMED = 3


def sections(audit: Audit) -> list[Table]:
    estimated = [_savings(audit.estimate, audit.total - audit.failed)] if audit.estimate else []
    found = [_cost(audit), *estimated, _worth(audit), _budgets(audit), _kinds(audit)]
    return [section for section in found if section.rows]


def headline(audit: Audit) -> str:
    failed = f", {audit.failed:,} unreadable" if audit.failed else ""
    return f"{counted(audit.total, 'skill')}{failed}, {counted(len(audit.findings), 'finding')}"


def _cost(audit: Audit) -> Table:
    levels = {"listing, every conversation": audit.listing, "body, every trigger": audit.body}
    rows = [
        [
            label,
            *(f"{n:,.0f}" for n in (each.total, each.mean, each.median, each.p90, each.p99, each.largest)),
        ]
        for label, each in levels.items()
    ]
    return Table("Cost", ["tokens", "total", "mean", "median", "90%", "99%", "largest"], rows)


def _savings(estimate: Estimate, total: int) -> Table:
    def shown(share: Share) -> str:
        return f"{share.value:.1%}" + f" +/- {share.margin:.1%}" * estimate.sampled

    rows = [
        ["core: body needed on most runs", shown(estimate.core)],
        ["supplementary: the rest", shown(estimate.supplementary)],
        ["description cut", shown(estimate.description_cut)],
        ["body cut", shown(estimate.body_cut)],
        ["saving per run, reads included", shown(estimate.per_run_saving)],
    ]
    basis = f"a sample of {estimate.measured:,} of {total:,}" if estimate.sampled else "every skill"
    return Table(f"Estimated saving, from {basis}", ["built-in engine", "share of tokens"], rows)


def _worth(audit: Audit) -> Table:
    measured = bool(audit.estimate and not audit.estimate.sampled)
    header = ["skill", "listing", "body", *["description saving", "saving per run"] * measured]
    rows = [
        [row.path, *(f"{n:,}" for n in figures[: len(header) - 1])]
        for row in audit.worth_compressing
        for figures in [(row.listing_tokens, row.body_tokens, row.description_saving, row.per_run_saving)]
    ]
    return Table("Most worth compressing" + ", by size" * (not measured), header, rows)


def _budgets(audit: Audit) -> Table:
    rows, remarks = [], []
    for key, fit in audit.budgets.items():
        harness = HARNESSES[key]
        figures = (fit.listing_characters, fit.limit, fit.room_for, fit.descriptions_cut, fit.bodies_cut)
        rows.append([key, "fits" if fit.fits else "over", *("-" if n is None else f"{n:,}" for n in figures)])
        if not fit.fits:
            remarks.append(f"{key}: {harness.overflow}")
        if fit.descriptions_cut:
            named = _some(audit, key, lambda row: row.description_cut_by)
            remarks.append(f"{key} cuts the descriptions of {named}")
        if fit.bodies_cut:
            named = _some(audit, key, lambda row: row.body_cut_by)
            remarks.append(f"{key} cuts bodies {harness.body_cut}: {named}")
    header = ["harness", "listing", "characters", "limit", "room for", "descriptions cut", "bodies cut"]
    return Table("Budgets, with every skill installed", header, rows, 2, tuple(remarks))


def _some(audit: Audit, key: str, cut_by: Callable[[Row], tuple[str, ...]]) -> str:
    names = [row.name for row in audit.skills if key in cut_by(row)]
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)


def _kinds(audit: Audit) -> Table:
    rows = [
        [key, kind.level, kind.fix, f"{kind.findings:,}", f"{kind.skills:,}" if kind.skills else "-"]
        for key, kind in audit.kinds.items()
    ]
    return Table("Findings", ["id", "level", "fix", "findings", "skills"], rows, 3)
