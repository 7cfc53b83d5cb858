"""What a run reports. `--json` prints a Report as it stands."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct

from skillreducer.engine import Decision, Verdict
from skillreducer.errors import Exit, SkillError, SkillReducerError, Waiting
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import readable, with_ending
from skillreducer.skill.tokens import Tokenizer, count_each


class Sizes(Struct, frozen=True):
    """Tokens."""

    description: int = 0  # level 1: paid in every conversation
    body: int = 0  # level 2: paid on every trigger

    @classmethod
    def of(cls, skill: Skill, tokenizer: Tokenizer) -> "Sizes":
        return cls(*count_each([skill.description or "", with_ending(skill.body, "\n")], tokenizer))


class Result(Struct, kw_only=True):
    path: str = ""
    name: str = ""
    status: Literal["changed", "unchanged", "failed", "waiting"] = "unchanged"
    error: str | None = None
    before: Sizes = Sizes()
    after: Sizes = Sizes()
    moved: int = 0  # tokens that now stand in new reference files
    removed: int = 0  # tokens that no longer stand in the body or any reference
    per_run_saving: int = 0  # an estimate: body tokens saved, less the reads to be expected
    files: list[str] = []  # those written or deleted, from the skill's folder
    over_budget: list[str] = []
    verdicts: list[Verdict] = []
    decisions: list[Decision] = []
    notes: list[str] = []
    calls: dict[str, int] = {}
    tokens_spent: int = 0
    diff: str = ""


Progress = Callable[[Iterator[Result], int], Iterable[Result]]  # given the results and their number


def isolated(path: str, folder_name: str, work: Callable[[], Result]) -> Result:
    """One skill's result, whatever goes wrong with it, so that the others are still done."""
    try:
        result = work()
    except Waiting:
        result = Result(status="waiting")
    except SkillError as error:
        result = Result(status="failed", error=str(error))
    except OSError as error:
        result = Result(status="failed", error=error.strerror or str(error))
    except SkillReducerError:
        raise  # a wrong key or a spent allowance concerns every skill
    except Exception as error:
        result = Result(status="failed", error=f"a fault in skillreducer; please report it: {error!r}")
    result.path, result.name = readable(path), readable(result.name or folder_name)
    result.error, result.diff = result.error and readable(result.error), readable(result.diff)
    return result


class Totals(Struct, frozen=True):
    before: Sizes
    after: Sizes
    moved: int
    removed: int
    per_run_saving: int


class Report(Struct, kw_only=True):
    format: int = 1
    skills: list[Result]
    totals: Totals
    notes: list[str] = []

    @classmethod
    def of(cls, results: Iterable[Result], notes: list[str]) -> "Report":
        skills = sorted(results, key=lambda result: result.path)

        def total(sizes: list[Sizes]) -> Sizes:
            return Sizes(sum(size.description for size in sizes), sum(size.body for size in sizes))

        totals = Totals(
            total([skill.before for skill in skills]),
            total([skill.after for skill in skills]),
            sum(skill.moved for skill in skills),
            sum(skill.removed for skill in skills),
            sum(skill.per_run_saving for skill in skills),
        )
        return cls(skills=skills, totals=totals, notes=list(map(readable, notes)))

    def exit_code(self, check: bool = False) -> Exit:
        statuses = {skill.status for skill in self.skills}
        if "waiting" in statuses:
            return Exit.WAITING
        if "failed" in statuses:
            return Exit.SOME_FAILED
        if check and ("changed" in statuses or any(skill.over_budget for skill in self.skills)):
            return Exit.WOULD_CHANGE
        return Exit.DONE
