"""Text that a harness expands only when it stands in SKILL.md itself."""

import re
from functools import lru_cache

from skillreducer.skill.skill import Skill

_MAX_ARGUMENTS = 100
# Each alternative opens with one plain character, which lets the search skip ahead.
_EXPANDED = (
    r"\$(?<!\\\$)(?:ARGUMENTS(?:\[\d+\])?|\d+|\{(?:CLAUDE_\w+|user_config\.\w+)\}{names})"
    r"|!(?<!\S!)`[^`\n]+`"
    r"|```!"
    r"|\{baseDir\}"
    r"|u(?i:ltrathink)|U(?i:ltrathink)"
    r"|@(?<!\S@)(?:[.~]{1,2}/[\w./-]+|[\w./-]{1,200}\.(?:md|txt|json|ya?ml|toml|py|[jt]sx?|sh)\b)"
)

# Any other kind of file is an attachment only if the skill has it.
_MENTION = re.compile(r"@(?<![\w`]@)([\w./-]{0,200}\w)")


@lru_cache(maxsize=8)
def _pattern(arguments: str) -> re.Pattern[str]:
    names = "".join(rf"|{name}\b" for name in re.findall(r"\w[\w-]*", arguments)[:_MAX_ARGUMENTS])
    return re.compile(_EXPANDED.replace("{names}", names))


def placeholders(skill: Skill, text: str) -> list[str]:
    """The placeholders, load-time commands and attachments in some text of the skill."""
    attached = [f"@{path}" for path in _MENTION.findall(text) if path in skill.files]
    return list(dict.fromkeys(_pattern(skill.front_matter.get("arguments")).findall(text) + attached))
