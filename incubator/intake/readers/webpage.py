"""A web page's table, which is what some CRMs save under the name .xls."""

from html.parser import HTMLParser

from incubator.intake.grid import Grid, Row, tidy
from incubator.intake.header import recognised_header
from incubator.intake.request import MAX_COLUMNS, Request


def read_webpage(text: str, request: Request) -> Grid:
    page = _Page(request)
    # Python's parser fails on an unknown "<![", which a browser takes for a comment.
    page.feed(text.replace("<![", "<!"))
    page.close()
    if page.open:
        raise request.refusal("is a web page that is cut off inside a table. Export it again.")
    tables = [rows for rows in page.tables if recognised_header(rows, request) is not None] or page.tables
    if not tables:
        raise request.refusal("is a web page without a table. Export the list again, as XLSX or CSV.")
    grid = Grid("HTML table", max(tables, key=len))
    if len(page.tables) > 1:
        grid.notes.append(f"The page has {len(page.tables)} tables, and only the likeliest was read.")
    return grid


class _Table:
    def __init__(self) -> None:
        self.rows: list[list[list[str]]] = []
        """Each cell as its pieces of text."""
        self.spans: dict[int, tuple[int, list[str]]] = {}
        """By column: the last row that a cell merged downwards reaches, and that cell."""
        self.cell: list[str] = []

    def open_cell(self, across: int, down: int) -> None:
        row = self.rows[-1]
        self._fill_from_above()
        self.cell = []
        self.spans[len(row)] = (len(self.rows) + down - 1, self.cell)
        row += [self.cell, *[[]] * (across - 1)]

    def open_row(self) -> None:
        self._fill_from_above()
        self.rows.append([])

    def _fill_from_above(self) -> None:
        while self.rows and (span := self.spans.get(len(self.rows[-1]))) and span[0] >= len(self.rows):
            self.rows[-1].append(span[1])


class _Page(HTMLParser):
    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.open: list[_Table] = []
        self.tables: list[list[Row]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.open.append(_Table())
        if not self.open:
            return
        table = self.open[-1]
        if tag == "tr" or (tag in ("td", "th") and not table.rows):
            table.open_row()
        if tag in ("td", "th"):
            spans = {k: max(int(v), 1) for k, v in attrs if v and v.isdecimal() and len(v) < 7}
            table.open_cell(min(spans.get("colspan", 1), MAX_COLUMNS), spans.get("rowspan", 1))
            self.request.check_size(len(table.rows), len(table.rows[-1]))
        elif tag in ("br", "p", "div", "li"):
            table.cell.append("\n")

    def handle_data(self, data: str) -> None:
        if self.open and self.cdata_elem not in ("script", "style"):
            self.open[-1].cell.append(data.replace("\n", " "))

    def handle_endtag(self, tag: str) -> None:
        if self.open and tag in ("td", "th"):
            self.open[-1].cell = []
        elif self.open and tag == "table":
            (table := self.open.pop()).open_row()
            rows = [Row(number, list(map(_text, cells))) for number, cells in enumerate(table.rows, 1)]
            if rows := [row for row in rows if any(row.cells)]:
                self.tables.append(rows)


def _text(pieces: list[str]) -> str:
    return tidy("\n".join(" ".join(line.split()) for line in "".join(pieces).split("\n")))
