"""A titled table of text, for the terminal and for an HTML page alike."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: list[list[str]]
    left: int = 1  # how many leading columns hold text; the others hold figures
    remarks: tuple[str, ...] = ()


def html_table(table: Table, classes: Mapping[str, str] | None = None) -> str:
    """Figures get the class `number`, and a cell of text the one that `classes` gives for it."""

    def cell(tag: str, column: int, text: str) -> str:
        name = "number" if column >= table.left else classes and classes.get(text)
        return f"<{tag}{f' class={name}' if name else ''}>{escape(text)}</{tag}>"

    lines = "".join(
        "<tr>" + "".join(cell(tag, column, text) for column, text in enumerate(row))
        for tag, row in [("th", table.header), *(("td", row) for row in table.rows)]
    )
    title, remarks = escape(table.title), html_list(table.remarks)
    return f'<h2>{title}</h2><div class="scroll"><table>{lines}</table></div>{remarks}'


def html_list(items: Sequence[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}' for item in items)}</ul>" if items else ""
