"""A web page's table, which is what some CRMs save under the name .xls."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from incubator.intake.grid import MAX_COLUMNS, Grid, ListFile, Row, tidy
from incubator.intake.header import recognised_header

_BREAK = "\u2028"


def read_webpage(text: str, file: ListFile) -> Grid:
    if text.lower().count("<table") > text.lower().count("</table"):
        raise file.refusal("is a web page that is cut off inside a table. Export it again.")
    page = etree.HTML(f"<div>{text}".encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    etree.strip_elements(page, etree.Comment, "script", "style", with_tail=False)
    for block in page.iter("br", "p", "div", "li"):
        block.text = _BREAK + (block.text or "")
    found = []
    # Inner tables first, each emptied once it is read, so that it is no text of the cell around it.
    for table in reversed(list(page.iter("table"))):
        if rows := [row for row in _rows(table, file) if any(row.cells)]:
            found.append(rows)
        table.clear(keep_tail=True)
    tables = [rows for rows in found if recognised_header(rows, file) is not None] or found
    if not tables:
        raise file.refusal("is a web page without a table. Export the list again, as XLSX or CSV.")
    notes = [f"The page has {len(found)} tables, and only the likeliest was read."] if len(found) > 1 else []
    return Grid("HTML table", max(reversed(tables), key=len), notes=notes)


def _rows(table: Any, file: ListFile) -> Iterator[Row]:
    merged: dict[int, tuple[int, str]] = {}  # By column: the last row that a cell reaches, and its text.
    for number, row in enumerate(table.iter("tr"), 1):
        cells = {column: text for column, (last, text) in merged.items() if last >= number}
        column = 0
        for cell in row.iter("td", "th"):
            if cell.find(".//td") is not None:
                raise file.refusal("is a web page whose cells are not closed. Save it as XLSX or CSV.")
            while column in cells:
                column += 1
            lines = "".join(cell.itertext()).split(_BREAK)
            cells[column] = tidy("\n".join(" ".join(line.split()) for line in lines))
            merged[column] = (number + _span(cell, "rowspan") - 1, cells[column])
            file.check_size(number, column + 1)
            column += min(_span(cell, "colspan"), MAX_COLUMNS - 1)
        yield Row(number, [cells.get(at, "") for at in range(max(cells, default=-1) + 1)])


def _span(cell: Any, name: str) -> int:
    return int(found[0]) if (found := re.match(r"[1-9][0-9]{0,5}", cell.get(name, ""))) else 1
