"""An audit as files for other programs: a row a skill, or SARIF."""

import csv
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import get_type_hints
from urllib.parse import quote

import msgspec

from skillreducer.audit.findings import RULES, Finding, gravest_first
from skillreducer.audit.results import Audit, Row
from skillreducer.dumps.rows import NO_PYARROW
from skillreducer.errors import UsageError

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_ROW_GROUP = 50_000
# Square brackets would make a link of a skill's text, and curly ones a placeholder.
_SARIF_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})

Writer = Callable[[Audit, Path], None]


def table_writer(file: Path) -> Writer:
    """Chosen before the audit starts, so that a long one is not wasted."""
    from importlib.util import find_spec

    match file.suffix.lower():
        case ".csv":
            return write_csv
        case ".parquet" if find_spec("pyarrow"):
            return write_parquet
        case ".parquet":
            raise UsageError(NO_PYARROW)
    raise UsageError(f"{file} must end in .csv or .parquet")


def write_csv(audit: Audit, file: Path) -> None:
    # With a BOM, without which Excel does not read UTF-8.
    with file.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(Row.__struct_fields__)
        writer.writerows(map(_cell, msgspec.structs.astuple(row)) for row in audit.skills)


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(value)
    if isinstance(value, str):
        # Some spreadsheets split at semicolons, tabs and line ends even within a cell.
        pieces = " ".join(value.split()).split(";")
        return ";".join(f"'{piece}" if piece.lstrip(' "').startswith(_FORMULA) else piece for piece in pieces)
    return value


def write_parquet(audit: Audit, file: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    text, number = pyarrow.string(), pyarrow.int64()
    types = {str: text, str | None: text, int: number, int | None: number, bool: pyarrow.bool_()}
    columns = [(name, types.get(kind, pyarrow.list_(text))) for name, kind in get_type_hints(Row).items()]
    schema = pyarrow.schema(columns, metadata={"skillreducer.format": str(audit.format)})
    rows = map(msgspec.structs.asdict, audit.skills)
    with ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def write_sarif(audit: Audit, file: Path) -> None:
    from importlib.metadata import version

    rules = [
        {
            "id": key,
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": f"{rule.title}. {rule.fix}"},
            "help": {"text": rule.fix},
            "defaultConfiguration": {"level": rule.level},
        }
        for key, rule in RULES.items()
    ]
    driver = {"name": "skillreducer", "version": version("skillreducer"), "rules": rules}
    log = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": list(map(_result, gravest_first(audit.findings)))}],
    }
    file.write_bytes(msgspec.json.encode(log))


def _result(finding: Finding) -> dict[str, object]:
    rule, path = RULES[finding.id], Path(finding.file)
    place = {
        "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(path.as_posix())},
        "region": {"startLine": finding.line},
    }
    message = finding.message.translate(_SARIF_ESCAPES)
    return {
        "ruleId": finding.id,
        "level": rule.level,
        "message": {"text": f"{rule.title}: {message}. {rule.fix}"},
        "locations": [{"physicalLocation": place}],
    }
