"""CSV, TSV and their relatives, as exported or as typed by hand."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from incubator.errors import ConfigError
from incubator.intake.grid import Grid, Row, numbered, tidy
from incubator.intake.header import filled, recognised_header
from incubator.intake.headings import is_known
from incubator.intake.request import HEADER_SEARCH_ROWS, MAX_COLUMNS, Request

_SEPARATORS = "\t;,|"
# Never in a text file, so that each record is one cell.
_NONE = "\0"
_DECLARED = re.compile(r'\s*"?sep=(\\t|.)"?[,;\t ]*\n', re.IGNORECASE)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_REPAIR_LINES = 100
_REPAIR_CHARACTERS = 200_000


def read_delimited(text: str, request: Request) -> Grid:
    separator = None
    if declared := _DECLARED.match(text):
        # Excel does not show this line, so it is not counted as a row.
        separator, text = declared[1].replace("\\t", "\t"), text[declared.end() :]
        if separator == '"':
            raise request.refusal("declares a quote as its separator. Correct or remove its sep= line.")
    # A cell that is too long costs its own row, later, and not the file.
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines = text.split("\n")
    separator = separator or _separator(lines, request)
    parser = _Parser(lines, separator, request)
    top = parser.top()
    if (index := recognised_header(top, request)) is not None:
        parser.width, parser.header_row = len(top[index].cells), top[index].number
    elif top:
        parser.width = Counter(len(row.cells) for row in top).most_common(1)[0][0]
    rows = []
    for row in parser.rows():
        rows.append(row)
        request.check_size(len(rows), len(row.cells))
    shown = None if separator == _NONE else separator
    return Grid("TSV" if separator == "\t" else "CSV", rows, separator=shown, notes=parser.notes())


def is_table(text: str, request: Request) -> bool:
    """Whether a file that is not named as a table has a table's header, as Excel's "Unicode text" does."""
    lines = text[:100_000].split("\n")
    tabbed = [line.strip().count("\t") for line in lines if line.strip()]
    if len(tabbed) > 1 and min(tabbed) > 0 and not re.match(r"\s*(\W|\d+[.)])\t", text):
        return True
    return bool(_DECLARED.match(text)) or any(_fit(lines, mark, request)[0] > 1 for mark in _SEPARATORS)


def _separator(lines: list[str], request: Request) -> str:
    fits = {mark: _fit(lines, mark, request) for mark in _SEPARATORS}
    best = max(fits, key=lambda mark: fits[mark])
    headed, agreement, _ = fits[best]
    if headed > 1:
        return best
    # In a single column of sentences, commas come in any number and have a space after them.
    sample = "\n".join(lines[:HEADER_SEARCH_ROWS])[:100_000]
    punctuation = best in ",;" and sample.count(f"{best} ") == sample.count(best)
    if punctuation and (headed or agreement < 1 or sample.count(best) < 3):
        return _NONE
    return best if agreement >= 0.5 else _NONE


def _fit(lines: list[str], separator: str, request: Request) -> tuple[int, float, int]:
    """How well a separator fits: the headings it reveals, the share of rows of one width, and that width."""
    top = _Parser(lines, separator, request).top()
    index = recognised_header(top, request)
    if index is not None and _is_sentence(top[index], lines, separator):
        index = None
    widths = Counter(len(row.cells) for row in top if len(row.cells) > 1)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    return (0 if index is None else filled(top[index]), count / max(len(top), 1), width)


def _is_sentence(row: Row, lines: list[str], separator: str) -> bool:
    """The word "pitch" between commas in "Helps with deck, pitch, and story" is no heading."""
    spaced = f"{separator} ".join(row.cells)
    familiar = 2 * sum(map(is_known, row.cells)) > len(row.cells)
    worded = any(cell[:1].islower() for cell in row.cells) and any(" " in cell for cell in row.cells)
    return worded and not familiar and any(spaced in line for line in lines[:5_000])


@dataclass
class _Parser:
    """Python's reader in strict mode, with a repair for each record that it refuses."""

    lines: list[str]
    separator: str
    request: Request
    width: int = 0
    header_row: int = 0
    unclosed: list[int] = field(default_factory=list)
    rejoined: list[int] = field(default_factory=list)
    swallowing: list[int] = field(default_factory=list)

    def top(self) -> list[Row]:
        """The first rows, read without complaint, since this separator may be the wrong one."""
        rows: list[Row] = []
        with suppress(ConfigError):
            rows.extend(
                islice(_Parser(self.lines[:5_000], self.separator, self.request).rows(), HEADER_SEARCH_ROWS)
            )
        return rows

    def rows(self) -> Iterator[Row]:
        start = number = 0
        while start < len(self.lines):
            offset = start
            rest = (self.lines[at] + "\n" for at in range(offset, len(self.lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    number += 1
                    first, start = start, offset + reader.line_num
                    if any(cells) and (row := self._row(number, cells, self.lines[first:start])):
                        yield row
            except csv.Error:
                number += 1
                cells, used = self._repair(start, number)
                start += used
                if row := self._row(number, cells, []):
                    yield row

    def _row(self, number: int, cells: list[str], lines: list[str]) -> Row | None:
        # One cell past the limit is enough for the file to be refused.
        cells = cells[: MAX_COLUMNS + any(cells[MAX_COLUMNS:])]
        if len(lines) == 1 and len(cells) > self.width > 0 and number > self.header_row:
            cells = self._rejoin(number, cells, lines[0])
        elif len(lines) > 1 and self.width > 2 and any(map(self._holds_rows, cells)):
            self.swallowing.append(number)
        cells = [tidy(cell) for cell in cells]
        if lines and '="' in lines[0]:
            # Exports write ="007" to keep Excel from dropping the zeros.
            cells = [found[1] if (found := _TEXT_FORMULA.fullmatch(cell)) else cell for cell in cells]
        return Row(number, cells) if any(cells) else None

    def _holds_rows(self, cell: str) -> bool:
        bare = [line.count(self.separator) - line.count(f"{self.separator} ") for line in cell.split("\n")]
        return len(bare) > 1 and sum(bare) >= self.width - 1 and bare[-1] > 0

    def _rejoin(self, number: int, cells: list[str], line: str) -> list[str]:
        """Typed by hand, a comma with a space after it is part of a sentence."""
        joined = self._loosely(line, rf"{re.escape(self.separator)}(?! )")
        if len(joined) != self.width:
            surplus = cells[self.width :]
            if not any(surplus) or f"{self.separator} " not in line or self.width != 2:
                return cells
            joined = [cells[0], f"{self.separator} ".join(cells[1:])]
        self.rejoined.append(number)
        return joined

    def _loosely(self, text: str, separator: str | None = None) -> list[str]:
        """One record. A quote ends a cell only before a separator, and one that never ends is text."""
        mark = separator or re.escape(self.separator)
        boundary = re.compile(rf"{mark}|\n|$")
        quotes = re.compile(rf'""|\\"(?!{mark}|$)|(" *)(?={mark}|\n|$)')
        cells: list[str] = []
        at = 0
        while len(cells) <= MAX_COLUMNS and (end := boundary.search(text, at)):
            cell, after = text[at : end.start()], end.start()
            if cell.lstrip(" ").startswith('"'):
                inside = text.index('"', at) + 1
                if closing := next((found for found in quotes.finditer(text, inside) if found[1]), None):
                    cell = text[inside : closing.start()].replace('""', '"').replace('\\"', '"')
                    after = closing.end()
            cells.append(cell)
            at = after + 1
            if text[after:at] != self.separator:
                break
        return cells

    def _repair(self, start: int, number: int) -> tuple[list[str], int]:
        """The cells of a record whose quotes break the rules, and how many lines it takes."""
        line, *following = self.lines[start : start + _REPAIR_LINES]
        line = line[:_REPAIR_CHARACTERS]
        alone = self._loosely(line)
        if line.count('"') % 2 == 0 or not any(cell.lstrip().startswith('"') for cell in alone):
            return alone, 1
        after = next((other for other in following if other.strip()), None)
        if after is not None and self.width:
            whole = self._loosely("\n".join([line, *following])[:_REPAIR_CHARACTERS])
            used = 1 + sum(cell.count("\n") for cell in whole)
            balanced = sum(other.count('"') for other in [line, *following][:used]) % 2 == 0
            if used > 1 and len(whole) == self.width and balanced and not any(map(self._holds_rows, whole)):
                return whole, used
            if len(self._loosely(after)) < self.width and after.count('"') % 2 == 0:
                raise self.request.refusal(
                    f"has a quote in row {number} that is never closed, so the rows after it cannot be told "
                    'apart. Close it, and write any quote inside the text twice ("").'
                )
        self.unclosed.append(number)
        opened = next(index for index, cell in enumerate(alone) if cell.lstrip().startswith('"'))
        end = opened + 1 + max(len(alone) - self.width, 0) if self.width else opened + 1
        alone[opened:end] = [self.separator.join(alone[opened:end]).lstrip()[1:]]
        return alone, 1

    def notes(self) -> list[str]:
        sentences = (
            (
                self.unclosed,
                "A quote is never closed in {}. It was taken to end in the same row; check the text.",
            ),
            (self.rejoined, "Unquoted separators in {} were read as part of the text."),
            (self.swallowing, "A quoted cell in {} seems to hold other rows. If so, close its quote."),
        )
        return [sentence.format(numbered("row", numbers)) for numbers, sentence in sentences if numbers]
