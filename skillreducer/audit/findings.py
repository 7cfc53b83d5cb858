"""Every kind of finding. Users filter on these ids, so they never change."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

Level = Literal["error", "warning", "note"]
LEVELS: tuple[Level, ...] = ("error", "warning", "note")


class Rule(NamedTuple):
    level: Level
    title: str
    fix: str


RULES: dict[str, Rule] = {
    "unreadable": Rule("error", "The skill cannot be read", "Mend what the message names."),
    "credential": Rule(
        "error", "A credential is embedded", "Revoke it, delete it, and read it from the environment."
    ),
    "front-matter-missing": Rule(
        "error", "There is no front matter", "Start the file with name and description between --- lines."
    ),
    "front-matter-invalid": Rule(
        "error", "The front matter is not valid YAML", "Close it with ---, and quote values that hold ': '."
    ),
    "description-missing": Rule(
        "error", "There is no description", "Say what the skill does and when to use it."
    ),
    "description-too-long": Rule(
        "warning", "The description is over the format's limit", "Compress it, and put the triggers first."
    ),
    "description-vague": Rule(
        "warning", "The description says little beyond the name", "Name the tasks, tools and files it is for."
    ),
    "name-invalid": Rule(
        "warning", "The name is missing or malformed", "Use 1 to 64 lowercase letters, digits and hyphens."
    ),
    "file-name-case": Rule("warning", "Most harnesses miss this file name", "Rename the file SKILL.md."),
    "link-broken": Rule("warning", "A link leads to no file", "Add the file, or mend or delete the link."),
    "script-missing": Rule("warning", "A bundled script is missing", "Add the script, or mend its path."),
    "overlap": Rule(
        "warning", "A router would confuse two skills", "Merge them, or say in each when the other applies."
    ),
    "exact-copy": Rule("warning", "The SKILL.md is a copy of another", "Keep one of them."),
    "catalogue-too-large": Rule(
        "warning", "The listing overflows a harness", "Install fewer skills at once, or shorten descriptions."
    ),
    "near-copy": Rule("note", "The body is nearly that of another skill", "Merge them, or keep the newer."),
    "name-mismatch": Rule("note", "The name is not the folder's", "Rename one to match the other."),
    "body-too-long": Rule("note", "The body is over the format's advice", "Compress or split it."),
    "reference-orphan": Rule(
        "note",
        "Nothing points to a reference",
        "Link it from SKILL.md and say when to read it, or delete it.",
    ),
    "reference-always-read": Rule(
        "note", "Every run must read a reference", "Move it into SKILL.md, or say when it is needed."
    ),
}


class Finding(Struct, gc=False):
    id: str
    file: str
    line: int
    message: str
    skill: str = ""  # the path of its skill's row; empty if it is about the whole catalogue


def gravest_first(findings: Sequence[Finding]) -> list[Finding]:
    ranks = {key: LEVELS.index(rule.level) for key, rule in RULES.items()}
    return sorted(findings, key=lambda finding: ranks[finding.id])
