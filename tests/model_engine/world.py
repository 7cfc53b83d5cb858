"""A small skill, and a scripted model that compresses it well unless a test says otherwise."""

import re

import msgspec

from skillreducer.model_engine import ModelEngine, prompts
from skillreducer.model_engine.faithfulness import CONTROLS
from skillreducer.model_engine.judging import PLANTED
from skillreducer.options import Options
from skillreducer.pipeline import reduce_skill
from skillreducer.skill.inbound import Inbound
from skillreducer.skill.skill import Skill

PADDING = "It is worth taking a moment to reflect on why this matters so very much to everyone involved. " * 7
DESCRIPTION = (
    "This skill helps you publish a package to the registry, write the changelog and tag the version in a "
    "thorough and dependable way. Use it whenever the user wants to ship, publish or tag a package, or asks "
    "about a changelog. Do not use it for deploying servers or for anything to do with hosting."
)
SHORT = "Publishes a package. Use when asked to ship, tag a version or write a changelog. Not for servers."
RULE = "Never publish with fewer than 2 approvals, unless `HOTFIX` is set."
TIGHT_RULE = "## Approvals\n\nNeed 2 approvals unless `HOTFIX` is set."
TEXT = f"""---
name: releaser
description: {DESCRIPTION}
---

# Releaser

{PADDING}

## Approvals

{RULE} {PADDING}

## Publishing

Run this command. {PADDING}

```bash
make publish --tag latest  # takes a while
```

## Rollback

If publishing fails, run `make yank`. {PADDING * 2}

## Signing

For signed builds, see references/signing.md.
"""
SIGNING = f"# Signing\n\nUse `cosign`. {PADDING}\n\n## Keys\n\nRotate keys every 90 days. {PADDING}\n"
POINTER = "If publishing fails, first read [this]."
REQUESTS = ["ship it", "tag the version", "write the changelog", "publish the package", "ship the package"]
TASKS = {"Who must approve?": "2 approvals", "How do I publish?": "make publish", "What if it fails?": "yank"}


def skill(text=TEXT, **files):
    files = {"SKILL.md": text, "references/signing.md": SIGNING, **files}
    return Skill("SKILL.md", {path: content.encode() for path, content in files.items()}, "releaser")


def install(folder, source=None):
    for path, content in (source or skill()).files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def spans(material):
    found = re.findall(r"<span\S* name='(\d+): [^\n]*\n(.*?)\n</span", material, re.S)
    return {int(number): text for number, text in found}


def number_of(material, words):
    return next((number for number, text in spans(material).items() if words in text), 0)


def reword(wording, **more):
    return {"kind": "rule", "action": "reword", "wording": wording, **more}


DROP = {"kind": "redundant", "action": "drop"}


class Scripted:
    """`entries`, `mends` and `blame` name a span by words in it. A keyword replaces a purpose's answer."""

    def __init__(self, entries=None, mends=None, blame=(), need=0.1, pointer=POINTER, **answers):
        self.entries = {
            "# Releaser": reword("# Releaser"),
            "## Approvals": reword(TIGHT_RULE),
            "## Publishing": reword("## Publishing\n\n[[code 1]]"),
            "## Rollback": {"kind": "rule", "action": "keep", "to": "rollback"},
            "## Keys": reword("Rotate keys every 90 days."),
            **(entries or {}),
        }
        self.mends, self.blame, self.need, self.answers = mends or {}, blame, need, answers
        self.pointer = pointer
        self.questions = []

    def ask(self, question, shape):
        self.questions.append(question)
        return msgspec.convert(self.answer(question.purpose, question.material), shape)

    def answer(self, purpose, material):
        name = purpose.replace("-", "_")
        return (self.answers.get(name) or getattr(self, name))(material)

    def serve(self, call):
        """As the script of a loopback server, which is not told the purpose."""
        openings = {
            prompts.COMPRESS: "compress",
            prompts.TIGHTEN: "tighten",
            prompts.FAITHFULNESS: "faithfulness",
            prompts.DESCRIBE: "describe",
            prompts.ROUTE: "route",
            "You write tests": "task-write",
            "You are an AI agent": "task-run-compressed",
            "You grade": "task-grade",
        }
        [purpose] = [name for start, name in openings.items() if call.instructions.startswith(start)]
        return self.answer(purpose, call.material)

    def asked(self, purpose):
        return [question for question in self.questions if question.purpose == purpose]

    def compress(self, material):
        entries = [{"span": number_of(material, words), **entry} for words, entry in self.entries.items()]
        return {
            "spans": entries,
            "topics": [{"topic": "rollback", "pointer": self.pointer, "need": self.need}],
            "references": [{"path": "references/signing.md", "need": 0.4}],
        }

    def tighten(self, material):
        return {"spans": []}

    def faithfulness(self, material):
        [planted] = [original for original, _, _ in CONTROLS if original in material]
        mends = {planted: "", **self.mends}
        faults = [{"span": number_of(material, key), "lost": key, "mended": mends[key]} for key in mends]
        faithful = set(spans(material)) - {fault["span"] for fault in faults}
        return {"faults": faults, "faithful": sorted(faithful), "misplaced": []}

    def describe(self, material, rewrites=(SHORT,)):
        shorts = {
            "Publishes a package": "does",
            "Is thorough": "does",
            "Use when asked to ship or tag a version": "when",
            "Writes a changelog": "does",
            "Not for servers": "not",
        }
        return {
            "clauses": [{"text": short, "short": short, "role": role} for short, role in shorts.items()],
            "rewrites": list(rewrites),
            "requests": REQUESTS,
            "near_misses": ["deploy my servers"],
            "shadow_name": "deployer",
            "shadow_description": "Deploys servers.",
        }

    def route(self, material):
        requests = re.findall(r"^\d+\. (.*)", material, re.M)

        def pick(request, entry):
            fits = (
                request in REQUESTS and request.split()[0 if "write" not in request else -1] in entry.lower()
            )
            return PLANTED.get(request) or ("releaser" if fits else "none")

        variants = re.findall(r"<variant name='(\d+)'>\n(.*)", material)
        return {
            "variants": [{"variant": int(n), "picks": [pick(r, e) for r in requests]} for n, e in variants]
        }

    def task_write(self, material):
        return {
            "tasks": [{"prompt": p, "assertions": [a], "needs_reference": True} for p, a in TASKS.items()]
        }

    def task_run_compressed(self, material):
        """Knows only what it was shown, and follows the pointer that fits."""
        if "it fails?" in material and "rollback.md" in material and "<file" not in material:
            return {"action": "read", "text": "references/rollback.md"}
        return {
            "action": "answer",
            "text": "; ".join(a for a in TASKS.values() if a in material) or "no idea",
        }

    task_run_original = task_run_compressed

    def task_grade(self, material):
        answer = material.partition("<answer")[2]
        marks = {
            int(number): point in answer.split(f"name='{part}'>")[1].partition("</part")[0]
            for number, part, point in re.findall(r"^(\d+)\. Judging part (\d) alone: (.*)", material, re.M)
        }
        met = [number for number in marks if marks[number]]
        return {"grades": [{"id": "A1", "met": met, "missed": sorted(marks.keys() - met)}]}

    def task_promote(self, material):
        return {"spans": [number_of(material, words) for words in self.blame]}


def reduce(model, source=None, options=None, shared=False, **engine):
    inbound = Inbound(shared=("SKILL.md",) * shared)
    return reduce_skill(source or skill(), ModelEngine(model, **engine), options or Options(), (), inbound)


def verdict(outcome, check):
    return next(each for each in outcome.result.verdicts if each.check == check)
