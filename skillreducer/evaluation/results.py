"""Everything that a study observed. Every table is worked out from this."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from skillreducer.agent.loop import Tokens
from skillreducer.errors import UsageError

VERSION = 1

NONE = "no-skill"
ORIGINAL = "original"
AGAIN = "original-again"
NAME_ONLY = "name-only"
COMPRESSED = "compressed"
CONTROLS = (NONE, NAME_ONLY, ORIGINAL, AGAIN)


class TaskInfo(msgspec.Struct, omit_defaults=True):
    id: str
    source: str
    prompt: str = ""
    assertions: list[str] = []


class RequestInfo(msgspec.Struct, omit_defaults=True):
    id: str
    source: str
    should_trigger: bool
    query: str = ""


class SkillInfo(msgspec.Struct):
    id: str
    sizes: dict[str, Tokens]  # by condition, as stored: `references` is all Markdown beside SKILL.md
    unchanged: list[str]  # conditions that equal the original, and so share its second run
    same_listing: list[str]  # likewise for the trigger tests
    tasks: list[TaskInfo]
    requests: list[RequestInfo]


class Trial(msgspec.Struct):
    model: str
    skill: str
    condition: str
    repeat: int
    task: str  # the id of a task or of a trigger request
    met: list[bool]
    score: float


class Execution(Trial, omit_defaults=True):
    tokens: Tokens | None = None  # None where the run failed
    reads: int = 0
    files_read: list[str] = []
    answer: str = ""
    error: str = ""


class Routing(Trial, omit_defaults=True):
    failed: bool = False


class Skip(msgspec.Struct):
    skill: str
    what: str
    reason: str
    failure: bool  # something went wrong, as against a task that does not suit this kind of test


class Results(msgspec.Struct, kw_only=True):
    version: int = VERSION
    models: list[str]
    judge: str
    harness: str
    repeats: int
    answer_words: int
    variants: list[str]
    baselines: list[str]
    skills: list[SkillInfo] = []
    executions: list[Execution] = []
    routings: list[Routing] = []
    skipped: list[Skip] = []

    @property
    def measured(self) -> bool:
        """Whether any run got as far as an answer."""
        return any(run.tokens for run in self.executions) or any(not run.failed for run in self.routings)

    def without_text(self) -> "Results":
        """Scores and counts only: nothing that an author or a model wrote, but for the skills' paths."""
        skills = [
            replace(
                skill,
                tasks=[TaskInfo(task.id, task.source) for task in skill.tasks],
                requests=[replace(request, query="") for request in skill.requests],
            )
            for skill in self.skills
        ]
        executions = [replace(run, files_read=[], answer="", error="") for run in self.executions]
        skipped = [replace(skip, reason="") for skip in self.skipped]
        return replace(self, skills=skills, executions=executions, skipped=skipped)


class _Versioned(msgspec.Struct):
    version: int


def read_results(file: Path) -> Results:
    """Open the JSON of `evaluate --json` or `--scores`."""
    try:
        data = file.read_text("utf-8-sig")
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            raise UsageError(f"{file} was written by a later release of skillreducer")
        return msgspec.json.decode(data, type=Results)
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8; save it as UTF-8") from None
    except (OSError, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"cannot read results from {file}: {error}") from error
