"""Putting skills on disk for a program to use, without their evals or records."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from skillreducer.agent.loader import visible_files
from skillreducer.agent.quoting import digest
from skillreducer.errors import SkillError
from skillreducer.skill.files import is_skill_file
from skillreducer.skill.skill import Skill


def installed(skills: Iterable[Skill]) -> dict[str, bytes]:
    """The files of a skills folder that holds these skills and no nested one."""
    files = {}
    for skill in skills:
        folder = skill.name if re.fullmatch(r"\w[\w-]{0,63}", skill.name) else digest(skill.name)
        files[f"{folder}/SKILL.md"] = skill.files[skill.file_name]
        for path in visible_files(skill):
            if not is_skill_file(path):
                files[f"{folder}/{path}"] = skill.files[path]
    return files


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Fill a scratch folder."""
    for path, data in files.items():
        try:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
            (folder / path).chmod(0o755 if data.startswith(b"#!") else 0o644)
        except OSError as error:
            raise SkillError(f"cannot copy {path} to a scratch folder: {error.strerror}") from error
