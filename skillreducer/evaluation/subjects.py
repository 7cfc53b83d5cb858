"""Finding each skill's original and the versions to compare with it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path

from skillreducer.description.rivals import RivalIndex
from skillreducer.errors import SkillError, UsageError
from skillreducer.evaluation.results import COMPRESSED, Skip
from skillreducer.skill import record, restoration
from skillreducer.skill.find import find_skills, installed_in
from skillreducer.skill.listing import Listing
from skillreducer.skill.skill import Skill, read_skill
from skillreducer.skill.text import readable
from skillreducer.skill.triggers import author_triggers

MAX_RIVALS = 8


@dataclass(frozen=True)
class Subject:
    id: str
    original: Skill
    variants: dict[str, Skill] = field(default_factory=dict)
    rivals: list[Skill] = field(default_factory=list)  # as their authors wrote them
    gate_tasks: frozenset[str] = frozenset()
    file: Path | None = None


@dataclass
class Subjects:
    found: list[Subject] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def find_subjects(
    paths: Sequence[Path], original: Path | None = None, variants: Mapping[str, Path] | None = None
) -> Subjects:
    """The skills under `paths`, each with its original: from the `original` tree, or else its record.

    The skills themselves are the variant "compressed" if `original` is given or any of them has a record.
    """
    found = find_skills(paths)
    if not found.skills:
        raise UsageError(f"no SKILL.md in {', '.join(map(str, paths))}")
    subjects = Subjects(notes=found.notes)
    read = cache(read_skill)
    uncompressed = cache(lambda file: restoration.original(read(file)))
    originals = _Tree(original, read) if original else None
    trees = {name: _Tree(folder, read) for name, folder in (variants or {}).items()}
    neighbours = cache(lambda folder: _Neighbours(folder, uncompressed))
    compressed = original is not None
    for id, file in zip(_ids(found.skills), found.skills, strict=True):
        try:
            skill = read(file)
            source = originals.counterpart(file, skill) if originals else file
            versions = {COMPRESSED: skill}
            versions |= {name: read(tree.counterpart(file, skill)) for name, tree in trees.items()}
            records = [kept for version in versions.values() if (kept := record.read_record(version))]
            gate_tasks = frozenset(task for kept in records for task in kept.gate_tasks)
            rivals = neighbours(source.parent.parent).rivals(uncompressed(source))
            subjects.found.append(Subject(id, uncompressed(source), versions, rivals, gate_tasks, file))
            unused: list[str] = []
            author_triggers(uncompressed(source).files, unused)
            subjects.notes += (f"{id}: {note}" for note in unused)
            compressed = compressed or record.read_record(skill) is not None
        except SkillError as error:
            subjects.skipped.append(Skip(id, "the skill", str(error), failure=True))
    if COMPRESSED in trees and compressed:
        raise UsageError(
            f'the skills given are the variant "{COMPRESSED}"; choose another name for --variant'
        )
    if not compressed and COMPRESSED not in trees:
        for subject in subjects.found:
            del subject.variants[COMPRESSED]
    return subjects


class _Tree:
    def __init__(self, folder: Path, read: Callable[[Path], Skill]) -> None:
        self.folder = folder
        self.files: dict[str, list[Path]] = defaultdict(list)
        for file in find_skills([folder]).skills:
            with suppress(SkillError):  # reported if a skill turns out to need it
                self.files[read(file).name].append(file)

    def counterpart(self, file: Path, skill: Skill) -> Path:
        """The skill of the same name; of several, the one whose path ends most like this one's."""
        candidates = self.files[skill.name]
        shared = [_shared_ending(file, other) for other in candidates]
        if not candidates or shared.count(max(shared)) > 1:
            count = "several skills" if candidates else "no readable skill"
            raise SkillError(f"{self.folder} has {count} named {skill.name}")
        return candidates[shared.index(max(shared))]


def _shared_ending(one: Path, other: Path) -> int:
    pairs = zip(one.parent.parts[::-1], other.parent.parts[::-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _ids(files: Sequence[Path]) -> list[str]:
    """Each folder's name, with as many parents as it takes to tell it from the others."""
    parts = [tuple(map(readable, file.parent.parts)) for file in files]
    endings = Counter(path[-size:] for path in parts for size in range(1, len(path) + 1))
    return [
        "/".join(next((path[-size:] for size in range(1, len(path)) if endings[path[-size:]] == 1), path))
        for path in parts
    ]


class _Neighbours:
    """The skills installed in one folder, as their authors wrote them."""

    def __init__(self, folder: Path, uncompressed: Callable[[Path], Skill]) -> None:
        named: dict[str, Skill] = {}
        for file in installed_in(folder):
            with suppress(SkillError):  # a harness would not list it either
                named.setdefault(uncompressed(file).name, uncompressed(file))
        self.skills = list(named.values())
        self.places = {name: place for place, name in enumerate(named)}
        self.index = RivalIndex([Listing(skill.name, skill.description or "") for skill in self.skills])

    def rivals(self, skill: Skill) -> list[Skill]:
        """Those most easily confused with the skill, then any others."""
        own = self.places.get(skill.name)
        nearest = [] if own is None else self.index.nearest(own, MAX_RIVALS)
        places = dict.fromkeys([*nearest, *range(min(len(self.skills), MAX_RIVALS + 1))])
        return [self.skills[place] for place in places if place != own][:MAX_RIVALS]
