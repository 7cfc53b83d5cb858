"""Everything that can be learnt from one skill alone. This is the part that runs on workers."""

import os
import re
from collections.abc import Iterator
from hashlib import blake2b

from msgspec import Struct

from skillreducer.audit.credentials import credentials
from skillreducer.audit.findings import Finding
from skillreducer.audit.header import header_findings, is_manual
from skillreducer.audit.pointers import MAX_PER_FILE, Pointers
from skillreducer.audit.results import Row
from skillreducer.audit.sketches import body_sketch, term_sketch
from skillreducer.description.terms import terms
from skillreducer.dumps.entry import Entry
from skillreducer.errors import SkillError
from skillreducer.execution import DIED
from skillreducer.skill.files import MAX_FILE_BYTES, RECORD, Files
from skillreducer.skill.listing import MAX_DESCRIPTION_CHARACTERS
from skillreducer.skill.skill import Skill
from skillreducer.skill.text import readable, with_ending
from skillreducer.skill.tokens import Tokenizer, count_each

MAX_MESSAGE = 200
_MAX_KEPT_BYTES = 64 * 2**20
_MEDIA = re.compile(r"png|jpe?g|gif|webp|ico|pdf|[ot]tf|woff2?|mp[34]|wav|zip|gz|pyc|docx|pptx|xlsx", re.I)
_MAY_POINT = (".md", ".py", ".sh", ".js", ".mjs", ".ts")


class Survey(Struct, array_like=True, gc=False):
    row: Row
    findings: list[Finding]
    stamp: str = ""
    shelf: str = ""
    description: str = ""
    description_line: int = 1
    when_to_use_characters: int = 0
    manual: bool = False
    digest: bytes = b""
    body_sketch: bytes = b""
    term_sketch: bytes = b""


def survey(tokenizer: Tokenizer, entry: Entry) -> Survey:
    result = Survey(Row(path=entry.label, name=entry.folder_name), [], shelf=readable(entry.shelf))
    secrets: set[str] = set()
    try:
        files = entry.files()
        stamp = entry.stamp(files)
        kept = _scan(entry, files, result.findings, secrets)
        skill = entry.skill(kept if entry.file_name in kept else files)
        _measure(result, skill, tokenizer)
        result.row.files, result.row.compressed = len(files), RECORD in kept
        kept.pop(RECORD, None)
        pointers = Pointers(entry.file_name, kept, [*files, *entry.others(files)])
        result.findings += pointers.always_read()
        if entry.whole:
            result.findings += [*pointers.dead_links(), *pointers.missing_files(), *pointers.orphans()]
        result.stamp = stamp
    except (SkillError, OSError) as error:
        _fail(result, entry, str(error))
    _conclude(result, entry, secrets)
    return result


def lost_survey(entry: Entry) -> Survey:
    result = Survey(Row(path=entry.label, name=entry.folder_name), [])
    _fail(result, entry, DIED)
    _conclude(result, entry, set())
    return result


def _fail(result: Survey, entry: Entry, cause: str) -> None:
    result.row.error = readable(cause)
    kind = "front-matter-invalid" if cause.startswith("the front matter") else "unreadable"
    result.findings.append(Finding(kind, entry.file_name, 1, cause))


def _scan(entry: Entry, files: Files, findings: list[Finding], secrets: set[str]) -> dict[str, bytes]:
    """Read each file once: look for credentials in it, and keep it if it may point to others."""
    kept: dict[str, bytes] = {}
    room, needed = _MAX_KEPT_BYTES, (entry.file_name, RECORD)
    for path, content in _contents(entry, files, findings):
        if found := sorted(credentials(path, content)):
            secrets.update(each.secret for each in found)
            kinds = list({each.line: each.kind for each in found}.items())[:MAX_PER_FILE]
            findings += [Finding("credential", path, at, f"matches the rule {kind}") for at, kind in kinds]
        if path in needed or (path.endswith(_MAY_POINT) and len(content) < room):
            kept[path] = content
            room -= len(content)
    return kept


def _contents(entry: Entry, files: Files, findings: list[Finding]) -> Iterator[tuple[str, bytes]]:
    # Listed files are regular and within the folder, so Folder's slower checks are not needed.
    folder = entry.place.removesuffix(entry.file_name)
    for path in files:
        if _MEDIA.fullmatch(path.rpartition(".")[2]):
            continue
        if entry.held is not None:
            yield path, files[path]
            continue
        try:
            with open(folder + path, "rb", buffering=0) as stream:  # noqa: PTH123
                if os.fstat(stream.fileno()).st_size <= MAX_FILE_BYTES:
                    yield path, stream.read()
        except OSError as error:
            if path != entry.file_name:
                findings.append(Finding("unreadable", path, 1, f"it cannot be read: {error.strerror}"))


def _measure(result: Survey, skill: Skill, tokenizer: Tokenizer) -> None:
    row, front = result.row, skill.front_matter
    description, body = skill.description or "", with_ending(skill.body, "\n")
    name_tokens, row.description_tokens, row.body_tokens = count_each(
        [skill.name, description, body], tokenizer
    )
    row.name = skill.name
    row.listing_tokens = name_tokens + row.description_tokens
    row.description_characters = len(description)
    content = skill.files[skill.file_name]
    row.file_bytes, row.file_lines = len(content), content.count(b"\n") + (not content.endswith(b"\n"))

    result.description = description[:MAX_DESCRIPTION_CHARACTERS]
    if description:
        result.description_line = skill.text.count("\n", 0, front.fields["description"].start) + 1
    result.when_to_use_characters = len(front.get("when_to_use"))
    result.manual = is_manual(skill)
    plain = with_ending(skill.text.removeprefix("\ufeff"), "\n").encode().strip()
    result.digest = blake2b(plain, digest_size=12).digest()
    result.body_sketch = body_sketch(body.encode())
    described = terms(result.description)
    result.term_sketch = b"" if result.manual else term_sketch(described)
    result.findings += header_findings(skill, row, described)


def _conclude(result: Survey, entry: Entry, secrets: set[str]) -> None:
    """Give each finding its full path, and strike credentials out of whatever will be shown or stored."""
    longest_first = sorted(secrets, key=len, reverse=True)

    def safe(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "[credential]")
        return readable(text)

    folder = entry.label.removesuffix(entry.file_name)
    for finding in result.findings:
        finding.file = folder + safe(finding.file)
        finding.message = safe(finding.message)[:MAX_MESSAGE]
    result.row.name = safe(result.row.name)[:MAX_MESSAGE]
    result.description = safe(result.description)
