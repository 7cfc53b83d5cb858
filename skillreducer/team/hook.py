"""The commit hook: compress the skills that a commit touches, and let none go in without its files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skillreducer.batch import Run, compress_found
from skillreducer.builtin import BuiltInEngine
from skillreducer.errors import Exit, SkillError
from skillreducer.results import Report
from skillreducer.settings import OWN_FILE, PYPROJECT, SettingsFinder, settings_differ
from skillreducer.skill.files import RECORD, is_markdown, is_skill_file
from skillreducer.skill.find import Found, skill_file
from skillreducer.skill.record import read_record
from skillreducer.skill.skill import read_skill
from skillreducer.skill.write import opened, write_all
from skillreducer.team.git import Repository
from skillreducer.team.staging import (
    Problem,
    add_command,
    compress_command,
    gaps,
    stray_records,
)
from skillreducer.team.stash import leftovers, stashed_files


@dataclass(frozen=True)
class HookRun:
    report: Report
    problems: list[Problem]

    def exit_code(self) -> Exit:
        return self.report.exit_code(check=True) or (Exit.WOULD_CHANGE if self.problems else Exit.DONE)


def run_hook(files: Iterable[str | Path], *, write: bool = True) -> HookRun:
    """Handle the skills to which the files, or any staged deletions, belong. Never stages anything."""
    repository, settings = Repository(), SettingsFinder()
    deleted = {
        name
        for name in repository.staged_deletions()
        if not settings.leaves_out(repository.root, repository.root / name)
    }
    named = [Path(os.path.realpath(Path(file).parent)) / Path(file).name for file in files]
    skills = _skills_of(repository, [*named, *(repository.root / name for name in deleted)])
    skills = [file for file in skills if not settings.leaves_out(repository.root, file)]
    skills = sorted({*skills, *_over_new_budgets(repository, settings, named)})
    stashed = stashed_files(repository) if skills else set()
    # Changing a skill with stashed edits would make pre-commit undo the change halfway.
    edited = {file: [name for name in stashed if _is_text_of(repository, name, file)] for file in skills}
    for file in skills:
        if write and not edited[file]:
            _clear_leftovers(repository, file)
    held = {file for file in skills if edited[file] or not write}
    written = _compress(repository, settings, [file for file in skills if file not in held], write=True)
    checked = _compress(repository, settings, sorted(held), write=False)

    problems = []
    for result in (*written.skills, *checked.skills):
        file = Path(result.path).absolute()
        if result.status == "changed":
            problems.append(_next_step(repository, file, result.files, edited[file], write))
    done = {problem.path for problem in problems}
    problems += gaps(
        repository, [file for file in skills if repository.name(file) not in done], stashed, deleted
    )
    problems += stray_records(repository, deleted)
    return HookRun(Report.of([*written.skills, *checked.skills], []), problems)


def _skills_of(repository: Repository, files: Sequence[Path]) -> list[Path]:
    """The SKILL.md nearest above each file, unless it is a link or has nothing to do with the commit."""

    @cache
    def owner(folder: Path) -> Path | None:
        return skill_file(folder) or (None if folder == repository.root else owner(folder.parent))

    inside = {file for file in files if file.parent.is_relative_to(repository.root)}
    owners = {skill for file in inside if (skill := owner(file.parent))}
    return sorted(
        skill
        for skill in owners
        if (skill in inside or repository.name(skill) in repository.index)
        and repository.name(skill) not in repository.links
        and skill.is_file()
        and skill.resolve() == skill
    )


def _over_new_budgets(repository: Repository, settings: SettingsFinder, files: Sequence[Path]) -> list[Path]:
    """The skills that a change of settings leaves over budget, although the commit does not touch them."""
    changed = {
        file
        for file in files
        if file.name in (OWN_FILE, PYPROJECT)
        and file.is_relative_to(repository.root)
        and not settings.leaves_out(repository.root, file)
        and settings.of(file).file == file
        and settings_differ(file, repository.committed(repository.name(file)))
    }
    if not changed:
        return []
    over = []
    tracked = [repository.root / name for name in repository.index if is_skill_file(name)]
    for file in _skills_of(repository, tracked):
        if not settings.leaves_out(repository.root, file) and settings.of(file).file in changed:
            options = settings.of(file).options()
            with suppress(SkillError):  # not this commit's doing
                if options.budget.exceeded(read_skill(file), options.tokenizer):
                    over.append(file)
    return over


def _is_text_of(repository: Repository, name: str, skill: Path) -> bool:
    return name.lower().endswith((".md", RECORD)) and _skills_of(repository, [repository.root / name]) == [
        skill
    ]


def _clear_leftovers(repository: Repository, file: Path) -> None:
    with suppress(SkillError):  # compressing reports a skill that cannot be read
        skill = read_skill(file)
        paths = leftovers(skill, record) if (record := read_record(skill)) else []
        if paths and repository.committed(repository.name(file.parent / RECORD)) is None:
            with opened(file, writing=True):
                write_all(file, skill, [dict.fromkeys(paths)])


def _compress(repository: Repository, settings: SettingsFinder, files: list[Path], *, write: bool) -> Report:
    # Any tracked file may link to a skill.
    tracked = (f"{repository.root}/{name}" for name in repository.index if is_markdown(name))
    run = Run(BuiltInEngine(), write, sizes=False)
    return compress_found(Found([], files), lambda file: settings.of(file).options(), run, linking=tracked)


def _next_step(
    repository: Repository, file: Path, changed: list[str], edited: list[str], write: bool
) -> Problem:
    name = repository.name(file)
    if not write:
        return Problem(name, "it is not compressed", compress_command(repository.name(file.parent)))
    if edited:
        message = "it is partly staged, so it was not compressed; stage the rest, or stash it"
        return Problem(name, message, add_command(repository, edited))
    names = [repository.name(file.parent / path) for path in {*changed, file.name}]
    return Problem(name, "it was changed; review and stage the result", add_command(repository, names))
