"""The seam between the pipeline and its engines. An engine proposes; shared code does the rest."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct

from skillreducer.options import Options, Stage
from skillreducer.skill.edits import Edit
from skillreducer.skill.listing import Listing
from skillreducer.skill.skill import Skill

BUILT_IN = "built-in"
MODEL = "model"


class Verdict(Struct, frozen=True):
    """What one check said of a result."""

    check: str
    passed: bool | None  # None: not run
    detail: str = ""


class Decision(Struct, frozen=True):
    """Why a span moved or stayed."""

    subject: str  # a heading, or a clause of the description
    action: Literal["kept", "moved", "reworded", "dropped"]
    reason: str
    tokens: int
    lines: tuple[int, int] | None = None  # first and last, from 1, before the edit
    kind: str = ""  # rule, example, template, background, trigger or redundant
    need: float | None = None  # the share of runs expected to need it


@dataclass(frozen=True)
class Job:
    skill: Skill
    options: Options
    stages: tuple[Stage, ...]  # those still open for this skill
    rivals: tuple[Listing, ...] = ()  # its nearest siblings, with their original descriptions
    # Fingerprints of the blocks that stay as they are: an earlier run settled them, or another file links
    # to them. Where there are any, the author's references stay as they are too.
    seen: frozenset[str] = frozenset()
    may_move: bool = True  # False where the agent could not read a new file
    explain: bool = True  # False where nobody reads the decisions, so an engine may leave them out


@dataclass
class Proposal:
    description: str | None = None  # None leaves it as it is
    edits: list[Edit] = field(default_factory=list)
    read_chances: dict[str, float] = field(default_factory=dict)  # per reference: share of runs reading it
    decisions: list[Decision] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gate_tasks: list[str] = field(default_factory=list)  # ids of tasks that shaped this result
    calls: dict[str, int] = field(default_factory=dict)  # model calls, by purpose
    tokens_spent: int = 0


class Engine(Protocol):
    @property
    def name(self) -> str:
        """BUILT_IN or MODEL."""

    def propose(self, job: Job) -> Proposal:
        """Raises SkillError to leave the skill as it was, or Waiting until a question is answered."""
