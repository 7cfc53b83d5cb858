"""A project's settings, found from a skill upwards. They never name a command, an endpoint or a model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import msgspec

from skillreducer.errors import SkillError, UsageError
from skillreducer.harnesses import HARNESSES
from skillreducer.options import STAGES, Budget, Options, Stage
from skillreducer.skill.files import SKIPPED_FOLDERS
from skillreducer.skill.text import decode
from skillreducer.skill.tokens import DEFAULT_TOKENIZER, Tokenizer

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OWN_FILE = "skillreducer.toml"
PYPROJECT = "pyproject.toml"
MAX_FILE_BYTES = 2**20

_LIMITS = [name.replace("_", "-") for name in Budget.__struct_fields__]
_COMMAND_LINE_ONLY = ("model", "command", "endpoint")
_OTHER_WORDS = {"ignore": "exclude", "skip": "exclude", "only": "stages", "harness": "fit"}


@dataclass(frozen=True)
class Overrides:
    """What one run asks for, over any settings."""

    only: Stage | None = None
    tokenizer: Tokenizer | None = None
    budget: Budget = Budget()  # noqa: RUF009 (frozen)
    fit: tuple[str, ...] = ()
    redo: bool = False


NO_OVERRIDES = Overrides()


@dataclass(frozen=True)
class Settings:
    file: Path | None = None
    exclude: tuple[str, ...] = ()
    stages: tuple[Stage, ...] = STAGES
    tokenizer: Tokenizer = DEFAULT_TOKENIZER
    budget: Budget = Budget()  # noqa: RUF009 (frozen)
    fit: tuple[str, ...] = ()

    def options(self, overrides: Overrides = NO_OVERRIDES) -> Options:
        limits = self.budget.limits() | overrides.budget.limits()
        for harness in (*self.fit, *overrides.fit):
            for name, limit in HARNESSES[harness].budget.limits().items():
                limits[name] = min(limit, limits.get(name, limit))
        return Options(
            stages=(overrides.only,) if overrides.only else self.stages,
            tokenizer=overrides.tokenizer or self.tokenizer,
            budget=Budget(**limits),
            redo=overrides.redo,
        )

    @cached_property
    def patterns(self) -> "GitIgnoreSpec":
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in self.exclude)

    def excludes(self, folder: Path) -> bool:
        """Whether a pattern matches a folder below the settings file, or its SKILL.md."""
        if not self.exclude or not self.file:
            return False
        name = folder.relative_to(self.file.parent).as_posix()
        return self.patterns.match_file(f"{name}/") or (
            (folder / "SKILL.md").is_file() and self.patterns.match_file(f"{name}/SKILL.md")
        )


class SettingsFinder:
    """The nearest settings for each folder, looking no higher than its repository. Reads each file once."""

    def __init__(self) -> None:
        self._known: dict[Path, Settings] = {}

    def of(self, path: str | Path) -> Settings:
        real = Path(os.path.realpath(path))
        return self.nearest(real if os.path.isdir(real) else real.parent)  # noqa: PTH112 (is_dir can raise)

    def nearest(self, folder: Path) -> Settings:
        """For a folder whose links are resolved already."""
        climbed = []
        while (settings := self._known.get(folder) or _read_folder(folder)) is None:
            if folder == folder.parent or os.path.lexists(folder / ".git"):
                settings = Settings()
                break
            climbed.append(folder)
            folder = folder.parent
        self._known.update(dict.fromkeys((*climbed, folder), settings))
        return settings

    def prunes(self, folder: Path) -> bool:
        """Whether a walk stops at a folder. Inside a left-out folder that was named, it goes on."""
        settings = self.nearest(folder.parent)
        named = settings.file and settings.file.parent != folder.parent and settings.excludes(folder.parent)
        return not named and settings.excludes(folder)

    def leaves_out(self, root: Path, file: Path) -> bool:
        """Whether a walk from `root` would never reach a file."""
        folders = reversed(file.relative_to(root).parents[:-1])
        return any(folder.name in SKIPPED_FOLDERS or self.prunes(root / folder) for folder in folders)


def load_settings(path: str | Path = ".") -> Settings:
    """The settings that apply to a skill or folder."""
    return SettingsFinder().of(path)


def parse_budget(limits: Mapping[str, object]) -> Budget:
    """A budget from names such as `body-tokens`."""
    checked = {}
    for key, limit in limits.items():
        name = _one_of(key.replace("_", "-"), _LIMITS, "budget")
        if type(limit) is not int or limit < 1:
            raise UsageError(f"the budget {name} must be a whole number above 0, not {limit!r}")
        checked[name.replace("-", "_")] = limit
    return Budget(**checked)


def _read_folder(folder: Path) -> Settings | None:
    for file in (folder / OWN_FILE, folder / PYPROJECT):
        try:
            if os.path.isfile(file) and (table := _read_table(file)) is not None:  # noqa: PTH113
                return _settings(file, table)
        except OSError as error:
            raise UsageError(f"{file} cannot be read: {error.strerror}") from None
        except RecursionError:
            raise UsageError(f"{file} nests too deeply") from None
        except (UsageError, SkillError, ValueError) as error:
            raise UsageError(f"{file}: {error}") from None
    return None


def _read_table(file: Path) -> dict[str, Any] | None:
    with file.open("rb") as stream:
        return _table(file, stream.read(MAX_FILE_BYTES + 1))


def settings_differ(file: Path, earlier: bytes | None) -> bool:
    """Whether a settings file says anything that its earlier content did not."""
    try:
        return earlier is None or _table(file, earlier) != _read_table(file)
    except (UsageError, SkillError, ValueError, RecursionError):
        return True


def _table(file: Path, content: bytes) -> dict[str, Any] | None:
    # Whatever is wrong with a pyproject.toml that has no settings of ours is not our business.
    if file.name == PYPROJECT and b"skillreducer" not in content.replace(b"\0", b"").lower():
        return None
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    document = msgspec.toml.decode(decode(file.name, content).removeprefix("\ufeff"), type=dict[str, Any])
    tools = msgspec.convert(document.get("tool", {}), dict[str, Any])
    table = next((value for name, value in tools.items() if name.lower() == "skillreducer"), None)
    if file.name == OWN_FILE and (table is None or len(document) > 1):
        return document
    return None if table is None else msgspec.convert(table, dict[str, Any])


def _settings(file: Path, table: dict[str, Any]) -> Settings:
    for key in table:
        if key in _COMMAND_LINE_ONLY:
            raise UsageError(f'"{key}" is not a setting: only the command line can name one, with --model')
        if key.replace("_", "-") in _LIMITS:
            raise UsageError(f'"{key}" belongs in the budget table; did you mean "budget.{key}"?')
        _one_of(key, ("exclude", "stages", "tokenizer", "budget", "fit"), "setting")
    stages = {_one_of(name, STAGES, "stage") for name in _texts(table, "stages", STAGES)}
    tokenizer = _one_of(str(table.get("tokenizer", DEFAULT_TOKENIZER)), get_args(Tokenizer), "tokenizer")
    if not isinstance(budget := table.get("budget", {}), dict):
        raise UsageError('"budget" must be a table, such as { body-tokens = 2000 }')
    settings = Settings(
        file=file,
        exclude=_texts(table, "exclude"),
        stages=tuple(stage for stage in STAGES if stage in stages),
        tokenizer=msgspec.convert(tokenizer, Tokenizer),
        budget=parse_budget(budget),
        fit=tuple(_one_of(name, list(HARNESSES), "harness") for name in _texts(table, "fit")),
    )
    if settings.exclude:
        _ = settings.patterns  # a bad pattern is reported here, with its file
    return settings


def _texts(table: dict[str, Any], key: str, default: Iterable[str] = ()) -> tuple[str, ...]:
    value = table.get(key, list(default))
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in values):
        raise UsageError(f'"{key}" must be a string or a list of strings')
    return tuple(values)


def _one_of(name: str, known: Sequence[str], kind: str) -> str:
    if name in known:
        return name
    from difflib import get_close_matches

    close = get_close_matches(_OTHER_WORDS.get(name, name).lower(), known, n=1)
    advice = f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(known)}"
    raise UsageError(f'unknown {kind} "{name[:80]}"; {advice}')
