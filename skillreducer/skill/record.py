"""The hidden record: how to undo each edit, and which text has already been considered."""

import hashlib
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from skillreducer.errors import SkillError
from skillreducer.skill.files import MAX_FILE_BYTES, RECORD, SKILL_FILE, is_inside, is_markdown
from skillreducer.skill.frontmatter import scalar_value
from skillreducer.skill.markdown import Block, Document
from skillreducer.skill.skill import Skill
from skillreducer.skill.steps import MAX_STEPS, Step
from skillreducer.skill.text import line_ending, with_ending

FORMAT = 1


class DescriptionChange(Struct, frozen=True, omit_defaults=True):
    now: str  # the value
    was: str  # the YAML source after the colon
    exact: bool = False  # the file has mixed line endings, so `was` is stored as it stood

    def undone(self, skill: Skill) -> bytes:
        """SKILL.md with the old description."""
        source = self.was if self.exact else with_ending(self.was, line_ending(skill.text))
        return with_description_source(skill, source)


class Record(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    engine: str
    stages: list[str]  # the stages that have had their turn
    budget: dict[str, int] = {}  # what the result aimed for
    gate_tasks: list[str] = []
    description: DescriptionChange | None = None
    # Steps, and for each section a string of the fingerprints of its blocks. One entry a line, in the
    # order of the text, so that two branches conflict here only where they do in SKILL.md.
    body: list[Step | str] = []

    @property
    def steps(self) -> list[Step]:
        return [entry for entry in self.body if isinstance(entry, Step)]

    @property
    def files(self) -> list[str]:
        """The files that compression added to the skill's folder, the record last."""
        return [*(step.to for step in self.steps if step.to), RECORD]

    @property
    def seen(self) -> frozenset[str]:
        return frozenset(mark for entry in self.body if isinstance(entry, str) for mark in entry.split())

    def encode(self, ending: str = "\n") -> bytes:
        def line(value: object) -> str:
            return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

        fields = msgspec.structs.asdict(self)
        # The closing empty entry spares the one before it a change of comma.
        entries = [line(entry) for entry in fields.pop("body") if entry] + ['""']
        head = "".join(f"  {line(key)}: {line(value)},\n" for key, value in fields.items())
        text = "{\n" + head + '  "body": [\n    ' + ",\n    ".join(entries) + "\n  ]\n}\n"
        content = with_ending(text, ending).encode()
        if len(self.steps) > MAX_STEPS or len(content) > MAX_FILE_BYTES:
            raise SkillError(f"{RECORD} would outgrow its limit, and could not be read back")
        return content


class _Version(Struct):
    format: int


def read_record(skill: Skill) -> Record | None:
    if RECORD not in skill.files:
        return None
    content = skill.files[RECORD].removeprefix(b"\xef\xbb\xbf")
    try:
        if (version := msgspec.json.decode(content, type=_Version).format) != FORMAT:
            raise SkillError(f"{RECORD} has format {version}; upgrade skillreducer to read it")
        record = msgspec.json.decode(content, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = "it has merge conflict markers; keep both sides" if b"\n<<<<<<<" in content else error
        raise SkillError(f"{RECORD} is damaged: {cause}") from None
    if len(record.steps) > MAX_STEPS:
        raise SkillError(f"{RECORD} has more steps than the limit of {MAX_STEPS:,}")
    # The author may since have renamed skill.md to SKILL.md.
    record.body[:] = [
        msgspec.structs.replace(entry, file=skill.file_name)
        if isinstance(entry, Step) and entry.file.lower() == SKILL_FILE
        else entry
        for entry in record.body
    ]
    for step in record.steps:
        paths = [step.file, step.to] if step.to else [step.file]
        if not all(is_inside(path) and is_markdown(path) for path in paths):
            raise SkillError(f"{RECORD} is damaged: it names a path that is not this skill's Markdown")
        if step.to in (step.file, skill.file_name) or not 0 <= step.context <= len(step.now):
            raise SkillError(f"{RECORD} is damaged: step {step.order} is impossible")
    return record


def fingerprint(text: str) -> str:
    """Names a piece of text whatever its line endings and wrapping."""
    return hashlib.blake2b("".join(text.split()).encode(errors="replace"), digest_size=4).hexdigest()


def task_id(prompt: str) -> str:
    return fingerprint(prompt)


def block_mark(block: Block) -> str:
    return fingerprint(block.text)


def section_marks(*versions: Document) -> Iterator[list[str]]:
    """For each section of each version, the fingerprints of the blocks that have not come before."""
    met: set[str] = set()
    marks: list[str] = []
    for document in versions:
        for block in document.blocks:
            if block.kind == "heading" and marks:
                yield marks
                marks = []
            if block.text not in met:
                met.add(block.text)
                marks.append(block_mark(block))
        yield marks
        marks = []


def description_applies(skill: Skill, record: Record) -> bool:
    """Whether the description is still as compression left it."""
    present = (skill.description or "").split()
    return record.description is not None and present == record.description.now.split() != []


def original_description(skill: Skill) -> str | None:
    record = read_record(skill)
    if record and record.description and description_applies(skill, record):
        return scalar_value(record.description.was).strip()
    return skill.description


def with_description_source(skill: Skill, source: str) -> bytes:
    if not (place := skill.front_matter.fields.get("description")):
        raise SkillError(f"{RECORD} is damaged: its steps remove the description")
    return (skill.text[: place.start] + source + skill.text[place.end :]).encode()
