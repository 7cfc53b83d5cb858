"""Whether a compressed skill still behaves, and whether a skill helps at all."""

from skillreducer.evaluation.page import to_html
from skillreducer.evaluation.plan import Plan, run_label
from skillreducer.evaluation.results import Results, read_results
from skillreducer.evaluation.rounds import Contestant
from skillreducer.evaluation.study import run_study
from skillreducer.evaluation.subjects import Subject, find_subjects
from skillreducer.evaluation.summary import Summary, shortfalls, summarise, to_json
from skillreducer.evaluation.verdicts import Verdict

__all__ = [
    "Contestant",
    "Plan",
    "Results",
    "Subject",
    "Summary",
    "Verdict",
    "find_subjects",
    "read_results",
    "run_label",
    "run_study",
    "shortfalls",
    "summarise",
    "to_html",
    "to_json",
]
