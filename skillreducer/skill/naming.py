"""Names for new reference files: inside the skill, and never one that is taken."""

import re
import unicodedata
from itertools import count

from skillreducer.skill.files import foreign_paths, markdown_files
from skillreducer.skill.links import mentioned_names
from skillreducer.skill.skill import Skill

MAX_NAME = 36
# Harnesses load some of these by name, and Windows refuses the rest.
_RESERVED = re.compile(r"skill|agents|claude|gemini|con|prn|aux|nul|com\d|lpt\d")
# A name that was cut short should not end on one of these.
_LOOSE_END = re.compile(r"(?:-(?:an?|and|by|for|from|in|of|on|or|the|to|vs|with))+$")


class Namer:
    def __init__(self, skill: Skill) -> None:
        own = list(skill.files)
        foreign = foreign_paths(skill.files)
        self._taken = {unicodedata.normalize("NFC", path).lower() for path in (*own, *foreign)}
        self._taken |= {"/".join(path.split("/")[:2]) for path in self._taken if "/" in path}
        # A name that the text mentions may be a file that this copy lacks.
        texts = (content.decode(errors="replace") for _, content in markdown_files(skill.files))
        self._mentioned = {name for text in texts for name in mentioned_names(text)}
        folders = {path.split("/")[0] for path in (*own, *foreign) if "/" in path}
        names = ("references" + f"-{number}" * (number > 1) for number in count(1))
        free = next(name for name in names if name not in self._taken)
        # Keep the author's letter case, so that the skill is the same on every file system.
        self._folder = max((folder for folder in folders if folder.lower() == free), default=free)

    def take(self, topic: str) -> str:
        """A free path for the topic, which is untrusted text."""
        words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", topic[:200]).lower())
        stem = "-".join(words)
        if len(stem) > MAX_NAME:
            stem = _LOOSE_END.sub("", stem[: MAX_NAME + 1].rsplit("-", 1)[0][:MAX_NAME])
        if not stem or _RESERVED.fullmatch(stem):
            stem = f"{stem}-notes".lstrip("-")
        names = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))
        name = next(
            name
            for name in names
            if f"{self._folder.lower()}/{name}" not in self._taken and name not in self._mentioned
        )
        self._taken.add(f"{self._folder.lower()}/{name}")
        return f"{self._folder}/{name}"
