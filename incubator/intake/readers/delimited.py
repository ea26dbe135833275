"""CSV, TSV and their relatives. The separator is the one that reveals familiar headings."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from incubator.intake.grid import HEADER_SEARCH_ROWS, MAX_COLUMNS, Grid, ListFile, Row, numbered, tidy
from incubator.intake.header import filled, recognised_header
from incubator.intake.headings import is_known

_SEPARATORS = "\t;,|"
# Never in a text file, so that each record is one cell.
_NONE = "\0"
_DECLARED = re.compile(r'\s*"?sep=(\\t|[^"\n])"?[,;\t ]*\n', re.IGNORECASE)
# Exports write ="007" to keep Excel from dropping the zeros.
_TEXT_FORMULA = re.compile(r'\A="([^"]*)"\Z')
_SAMPLE_CHARACTERS = 200_000
_STRAY_QUOTES = 'Quotes in {} may have been misread. Write a quote inside the text twice ("").'
_SWALLOWED = "A quoted cell in {} seems to hold other rows. If so, close its quote."
_REJOINED = "Unquoted separators in {} were read as part of the text."


def read_delimited(text: str, file: ListFile) -> Grid:
    if declared := _DECLARED.match(text):
        # Excel does not show this line, so it is not counted as a row.
        separator, text = declared[1].replace("\\t", "\t"), text[declared.end() :]
    else:
        separator = _separator(text, file)
    top = _top(text, separator)
    index = recognised_header(top, file)
    width = _usual_width(top)[0] if index is None else len(top[index].cells)
    header_row = 0 if index is None else top[index].number
    rows: list[Row] = []
    noted: dict[str, list[int]] = defaultdict(list)
    for number, (cells, lines) in enumerate(_records(text, separator), 1):
        if not _is_well_quoted(lines, separator):
            if len(lines) > 1:
                raise file.refusal(
                    f"has a quote in row {number} that is never closed, so the rows after it cannot be told "
                    'apart. Close it, and write any quote inside the text twice ("").'
                )
            noted[_STRAY_QUOTES].append(number)
        elif len(lines) > 1 and width > 2 and any(_holds_rows(cell, separator, width) for cell in cells):
            noted[_SWALLOWED].append(number)
        if number > header_row and any(cells[width:]) and (joined := _rejoined(lines, separator, width)):
            cells = joined
            noted[_REJOINED].append(number)
        if any(cells):
            file.check_size(len(rows) + 1, len(cells))
            if any(cells := [_TEXT_FORMULA.sub(r"\1", tidy(cell)) for cell in cells]):
                rows.append(Row(number, cells))
    notes = [note.format(numbered("row", numbers)) for note, numbers in noted.items()]
    return Grid(
        "TSV" if separator == "\t" else "CSV", rows, separator=separator.strip(_NONE) or None, notes=notes
    )


def is_table(text: str, file: ListFile) -> bool:
    """Whether a file that is not named as a table has a table's header, as Excel's "Unicode text" does."""
    tabbed = [line.strip().count("\t") for line in text[:_SAMPLE_CHARACTERS].split("\n") if line.strip()]
    if len(tabbed) > 1 and min(tabbed) > 0 and not re.match(r"\s*(\W|\d+[.)])\t", text):
        return True
    return bool(_DECLARED.match(text)) or any(_fit(text, mark, file)[0] > 1 for mark in _SEPARATORS)


def _records(text: str, separator: str) -> Iterator[tuple[list[str], list[str]]]:
    """Each record's cells, and the lines that they were read from."""
    # A cell that is too long costs its own row, later, and not the file.
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines, start = [line + "\n" for line in text.split("\n")], 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    for cells in reader:
        # Excel pads rows with empty cells. One cell past the limit is enough for the file to be refused.
        yield cells[: MAX_COLUMNS + any(cells[MAX_COLUMNS:])], lines[start : reader.line_num]
        start = reader.line_num


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    unpadded = (re.sub('" +', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=separator != " ", strict=True))
    except csv.Error:
        return False
    return True


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    bare = [line.count(separator) - line.count(f"{separator} ") for line in cell.split("\n")]
    return len(bare) > 1 and sum(bare) >= width - 1 and bare[-1] > 0


def _rejoined(lines: list[str], separator: str, width: int) -> list[str] | None:
    """The cells of a row that is too wide because it was typed by hand, with commas in its sentences."""
    hidden = lines[0].replace(f"{separator} ", _NONE)
    cells = [cell.replace(_NONE, f"{separator} ") for cell in next(csv.reader([hidden], delimiter=separator))]
    if width == 2 and _NONE in hidden:
        cells = [cells[0], separator.join(cells[1:])] if cells[1:] else cells[0].split(separator, 1)
    return cells if len(cells) == width and len(lines) == 1 else None


def _top(text: str, separator: str) -> list[Row]:
    records = enumerate(_records(text[:_SAMPLE_CHARACTERS], separator), 1)
    rows = (Row(number, list(map(tidy, cells))) for number, (cells, _) in records)
    return list(islice(filter(filled, rows), HEADER_SEARCH_ROWS))


def _usual_width(rows: list[Row]) -> tuple[int, int]:
    """The commonest number of cells, and how many rows have it."""
    return next(iter(Counter(len(row.cells) for row in rows).most_common(1)), (1, 0))


def _separator(text: str, file: ListFile) -> str:
    fits = {mark: _fit(text, mark, file) for mark in _SEPARATORS}
    best = max(fits, key=lambda mark: fits[mark])
    headed, agreement, _ = fits[best]
    if headed > 1:
        return best
    # In a single column of sentences, commas come in any number and have a space after them.
    sample = "\n".join(text[:_SAMPLE_CHARACTERS].split("\n")[:HEADER_SEARCH_ROWS])
    punctuation = best in ",;" and sample.count(f"{best} ") == sample.count(best)
    if punctuation and (headed or agreement < 1 or sample.count(best) < 3):
        return _NONE
    return best if agreement >= 0.5 else _NONE


def _fit(text: str, separator: str, file: ListFile) -> tuple[int, float, int]:
    """How well a separator fits: the headings it reveals, the share of rows of one width, and that width."""
    top = _top(text, separator)
    index = recognised_header(top, file)
    headed = 0 if index is None or _is_sentence(top[index], text, separator) else filled(top[index])
    width, count = _usual_width([row for row in top if len(row.cells) > 1])
    return headed, count / max(len(top), 1), width


def _is_sentence(row: Row, text: str, separator: str) -> bool:
    """The word "pitch" between commas in "Helps with deck, pitch, and story" is no heading."""
    familiar = 2 * sum(map(is_known, row.cells)) > len(row.cells)
    worded = any(cell[:1].islower() for cell in row.cells) and any(" " in cell for cell in row.cells)
    return worded and not familiar and f"{separator} ".join(row.cells) in text[:_SAMPLE_CHARACTERS]
