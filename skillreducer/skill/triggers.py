"""The trigger evals that an author keeps with a skill."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.files import Files
from skillreducer.skill.text import decode

MAX_TRIGGERS = 200

# The format has no fixed file name.
_LIKELY_FILE = re.compile(r"(?:^|/)evals?/.*\.json$|(?:trigger|eval|quer)[^/]*\.json$", re.I)


class Trigger(Struct, frozen=True):
    query: str
    should_trigger: bool


def author_triggers(files: Files, notes: list[str] | None = None) -> list[Trigger]:
    """The author's requests. Whatever cannot be used is named in `notes`."""
    triggers: list[Trigger] = []
    notes = [] if notes is None else notes
    for path in filter(_LIKELY_FILE.search, files):
        try:
            if b"should_trigger" not in files[path].replace(b"\0", b""):
                continue
            cases = _cases(msgspec.json.decode(decode(path, files[path]).lstrip("\ufeff")))
        except (SkillError, msgspec.DecodeError, RecursionError) as error:
            notes.append(f"the trigger evals in {path} were not used: {error}")
            continue
        usable = list(filter(None, map(_trigger, cases)))
        triggers += usable
        if len(usable) < len(cases):
            notes.append(
                f"{len(cases) - len(usable)} of the trigger evals in {path} were not used: "
                'each needs a "query", and "should_trigger" as true or false'
            )
    return list(dict.fromkeys(triggers))[:MAX_TRIGGERS]


def _cases(data: Any) -> list[dict[str, Any]]:
    """A list of cases, bare or under any key of an object."""
    lists = data.values() if isinstance(data, dict) else [data]
    cases = [case for each in lists if isinstance(each, list) for case in each if isinstance(case, dict)]
    return [case for case in cases if "should_trigger" in case or "query" in case]


def _trigger(case: dict[str, Any]) -> Trigger | None:
    query, wanted = case.get("query") or case.get("prompt"), case.get("should_trigger")
    return Trigger(query, wanted) if isinstance(query, str) and isinstance(wanted, bool) else None
