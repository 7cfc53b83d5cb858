"""Skills on disk, and engines whose proposals a test controls."""

import random
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from skillreducer import batch
from skillreducer.engine import BUILT_IN, Proposal
from skillreducer.execution import Processes
from skillreducer.options import Options
from skillreducer.skill.edits import Edit, Span
from skillreducer.skill.markdown import parse
from skillreducer.skill.naming import Namer
from skillreducer.skill.record import block_mark
from skillreducer.skill.structure import ties

FILLER = "".join(f"Line {n} tells of the history of the ledger and of who kept it.\n" for n in range(12))
DESCRIPTION = "Checks ledgers. Use when a ledger needs checking."
WORDY = f"{DESCRIPTION} It is a thorough, careful and helpful skill that many people have come to like."
SKILL = f"""---
name: ledger
description: {WORDY}
---
# Ledger

Never change a total. See [the history](#history) and [the guide](guide.md).

## History

{FILLER}
It began with [the guide](guide.md).

## Rules

Check every line, and then, when you have done so, take care to check each one again.

## Trivia

{FILLER.replace("history", "trivia")}"""
FILES = {"SKILL.md": SKILL, "guide.md": "# Guide\n\nRead [the history](SKILL.md#history).\n"}


def put(folder, files=FILES):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def snapshot(folder):
    """Every file's bytes, every link's target, and every empty folder."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            found[name] = path.readlink()
        elif path.is_file():
            found[name] = path.read_bytes()
        elif path.is_dir() and not any(path.iterdir()):
            found[name] = None
    return found


def edit(file, old, new):
    content = file.read_bytes()
    assert old.encode() in content
    file.write_bytes(content.replace(old.encode(), new.encode(), 1))


@dataclass(frozen=True)
class Mover:
    """Shortens the wordy description, rewords the wordy rule, and moves the sections with given titles."""

    titles: tuple[str, ...] = ("History", "Trivia")
    name: str = BUILT_IN

    def propose(self, job):
        skill, proposal = job.skill, Proposal()
        document, namer = skill.document, Namer(skill)
        if "description" in job.stages and skill.description == WORDY:
            proposal.description = DESCRIPTION
        if "body" not in job.stages or not job.may_move:
            return proposal
        ends = [heading.start for heading in document.headings[1:]] + [len(document.lines)]
        for heading, end in zip(document.headings, ends, strict=False):
            blocks = [block for block in document.blocks if heading.start <= block.start < end]
            if block_mark(blocks[-1]) in job.seen:
                continue
            if heading.title in self.titles:
                to = namer.take(heading.title)
                span = Span(skill.file_name, heading.start, blocks[-1].end)
                proposal.edits.append(Edit(span, to=to, stub=f"For {heading.title}, read [this]({to})."))
            elif "take care to" in document.text(blocks[-1].start, blocks[-1].end):
                span = Span(skill.file_name, blocks[-1].start, blocks[-1].end)
                proposal.edits.append(Edit(span, "Check every line twice."))
        return proposal


@dataclass(frozen=True)
class Scripted:
    """Proposes the given edits, whatever the skill."""

    edits: tuple[Edit, ...] = ()
    description: str | None = None
    name: str = BUILT_IN

    def propose(self, job):
        return Proposal(self.description, list(self.edits))


@dataclass(frozen=True)
class Random:
    """Moves, rewords and deletes random runs of blocks, in SKILL.md and in the author's references."""

    seed: int
    rewords: bool = True
    name: str = BUILT_IN

    def propose(self, job):
        skill, proposal, dice = job.skill, Proposal(), random.Random(self.seed)
        if "description" in job.stages and skill.description == WORDY:
            proposal.description = DESCRIPTION
        if "body" in job.stages:
            namer = Namer(skill)
            others = [path for path in ("references/own.md",) if path in skill.files and not job.seen]
            for path in (skill.file_name, *others):
                proposal.edits += self._edits(dice, namer, path, parse(skill.files[path].decode()), job.seen)
        return proposal

    def _edits(self, dice, namer, path, document, seen):
        blocks, pointed, numbers = document.blocks, [], count()
        tied = {index for tie in ties(document) for index in range(tie.first, tie.last + 1)}
        first = 0
        while first < len(blocks):
            run = range(first, min(first + dice.randint(1, 4), len(blocks)))
            first = run.stop
            chosen = [blocks[index] for index in run]
            if dice.random() < 0.4 or tied & set(run):
                continue
            if any(block.kind == "definition" or block_mark(block) in seen for block in chosen):
                continue
            span = Span(path, chosen[0].start, chosen[-1].end)
            wording = None
            if self.rewords and dice.random() < 0.4 and not any(block.level for block in chosen):
                wording = dice.choice(["", "Short.", f"Short {next(numbers)}.\n\n- 第二"])
                if not wording or dice.random() < 0.6:
                    yield Edit(span, wording)
                    continue
            if pointed and dice.random() < 0.5:
                to = dice.choice(pointed)
                stub = dice.choice(["", "", f"More in {to}."])
            else:
                pointed.append(to := namer.take(dice.choice(["notes", "示例", "more notes"])))
                address = to if "/" not in path else to.split("/")[1]
                stub = dice.choice(["", "## Moved\n\n"]) + f"Read [this]({address})."
            yield Edit(span, wording, to, stub)


def compress(paths, engine=None, *, workers=1, out=None, write=True, diff=False, **options):
    settings = {"engine": engine or Mover(), "out": out, "write": write, "diff": diff}
    return batch.compress(paths, Options(**options), executor=Processes(workers), **settings)


def compress_one(folder: Path, engine=None, **settings):
    (result,) = compress(folder, engine, **settings).skills
    return result


def restore_one(folder: Path):
    (result,) = batch.restore(folder).skills
    return result
