"""What a harness shows of a skill before it is loaded."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.find import installed_in
from skillreducer.skill.record import original_description
from skillreducer.skill.skill import read_skill

MAX_DESCRIPTION_CHARACTERS = 8_000


class Listing(Struct, frozen=True):
    name: str
    description: str

    @classmethod
    def of(cls, name: str, description: str | None) -> "Listing":
        return cls(name, (description or "")[:MAX_DESCRIPTION_CHARACTERS])


def original_listings(folder: Path) -> dict[str, Listing]:
    """The readable skills installed in a folder, by folder name, as they were before compression."""
    listings = {}
    for file in installed_in(folder):
        with suppress(SkillError):
            skill = read_skill(file)
            listings[file.parent.name] = Listing.of(skill.name, original_description(skill))
    return listings
