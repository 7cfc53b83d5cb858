"""Which skill a request reaches under the local router."""

from pathlib import Path

from msgspec import Struct

from skillreducer.description.router import scores
from skillreducer.errors import SkillError
from skillreducer.skill.find import Paths, as_paths, find_skills, shown
from skillreducer.skill.listing import Listing
from skillreducer.skill.skill import read_skill


class Match(Struct, frozen=True):
    name: str
    path: str
    score: float  # about the share of the request that the listing accounts for


class Routing(Struct, frozen=True):
    matches: list[Match]  # best first; empty when the request reaches no skill
    margin: float  # the best score less the next
    notes: list[str]
    errors: list[str]


def route(request: str, paths: Paths) -> Routing:
    found = find_skills(as_paths(paths))
    if not found.skills:
        found.notes.append("no skills found")
    listings: dict[Path, Listing] = {}
    errors = []
    for file in found.skills:
        try:
            skill = read_skill(file)
            listings[file] = Listing.of(skill.name, skill.description)
        except SkillError as error:
            errors.append(f"{shown(file)}: {error}")
    matches = [
        Match(listings[file].name, shown(file), round(score, 3))
        for file, score in zip(listings, scores(request, list(listings.values())), strict=True)
        if score > 0
    ]
    matches.sort(key=lambda match: -match.score)
    best, second, *_ = (*(match.score for match in matches[:2]), 0.0, 0.0)
    return Routing(matches, round(best - second, 3), found.notes, errors)
