"""Finds the row of headings under any titles."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from statistics import median_high

from incubator.intake import headings
from incubator.intake.grid import HEADER_SEARCH_ROWS, ListFile, Row

_VALUE = re.compile(r"[^@]*\w@\w.*|https?://.*|[\W\d]*\d[\W\d]*", re.DOTALL)
_YEAR = re.compile(r"(19|20)\d\d")
_SURVEY_MARK = re.compile(r'\{"ImportId":.*|Open-Ended Response')
_NO_HEADING = re.compile(f"|Response|{_SURVEY_MARK.pattern}")
_CODE = re.compile(r"[A-Za-z]{1,8}[ _]?\d+([_.]\w+)?")


def filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def recognised_header(rows: Sequence[Row], file: ListFile) -> int | None:
    """The index of the row that names a description column. Of several, the one with most usual headings."""
    top = rows[:HEADER_SEARCH_ROWS]
    candidates = [
        index for index, row in enumerate(top) if any(_names_description(c, file) for c in row.cells)
    ]
    best = max(candidates, key=lambda index: (_known(top[index]), filled(top[index]), -index), default=None)
    if best is None:
        return None
    # "Idea" as a stage in a row of data, or "Ideas" as a title, is not the header.
    if any(_known(row) > max(_known(top[best]), 1) and _all_labels(row) for row in top):
        return None
    if _known(top[best]) > 1 or (_all_labels(top[best]) and all(len(c.split()) < 5 for c in top[best].cells)):
        return best
    column = next(index for index, cell in enumerate(top[best].cells) if _names_description(cell, file))
    return best if any(len(row.cell(column).split()) > 3 for row in top[best + 1 :]) else None


def _find_header(rows: Sequence[Row], file: ListFile) -> int | None:
    """The index of the header, or None for a table without one."""
    top = rows[:HEADER_SEARCH_ROWS]
    usual = median_high(map(filled, top))
    index = recognised_header(rows, file)
    if index is not None and (filled(top[index]) > 1 or usual == 1):
        return index
    first = next(index for index, row in enumerate(top) if filled(row) >= min(usual, max(2, usual // 2)))
    best = max(range(len(top)), key=lambda index: (_known(top[index]), -index))
    if _known(top[best]) > max(_known(top[first]), 1) and _all_labels(top[best]):
        return best
    return first if _heads(top[first], top[first + 1 :]) else None


def find_header(rows: Sequence[Row], file: ListFile) -> tuple[Row, int] | None:
    """The headings, and the index of the last row that holds any. Survey tools write up to three."""
    top = rows[:HEADER_SEARCH_ROWS]
    index = _find_header(rows, file)
    # Unlike a form's own questions, the marks of a survey tool cannot be mistaken.
    marks = (at for at, row in enumerate(top) if at and any(map(_SURVEY_MARK.fullmatch, row.cells)))
    marked = next(marks, None)
    if marked is not None:
        index = marked - 1
    if index is None:
        return None
    header = rows[index]
    while index + 1 < len(top) and (index + 1 == marked or _restates(top[index + 1], header)):
        index += 1
        pairs = zip_longest(header.cells, rows[index].cells, fillvalue="")
        header = Row(header.number, [old if _NO_HEADING.fullmatch(new) else new for old, new in pairs])
    return header, index


def _restates(row: Row, header: Row) -> bool:
    """Whether a row repeats the header, as "Start Date" does "StartDate", or a question its code."""
    pairs = [(old, new) for old, new in zip(header.cells, row.cells, strict=False) if new]
    again = sum(
        headings.key(old) == headings.key(new)
        or (bool(_CODE.fullmatch(old)) and (new.endswith("?") or headings.is_known(new)))
        for old, new in pairs
    )
    return again > 1 and 2 * again >= len(pairs) and row.cells != header.cells


def _names_description(cell: str, file: ListFile) -> bool:
    if not 0 < len(cell) < 300:
        return False
    named = headings.key(file.description_column or "")
    return headings.description_rank(cell) is not None or (
        not named.isdigit() and headings.key(cell) == named != ""
    )


def _known(row: Row) -> int:
    return sum(headings.is_known(cell) for cell in set(row.cells) if 0 < len(cell) < 80)


def _is_label(cell: str) -> bool:
    if len(cell) > 300 or (_VALUE.fullmatch(cell) and not _YEAR.fullmatch(cell)):
        return False
    return (
        len(cell.split()) <= 5
        or "?" in cell
        or cell.endswith((":", ")"))
        or headings.asks_for_description(cell)
    )


def _all_labels(row: Row) -> bool:
    return all(_is_label(cell) for cell in row.cells if cell)


def _heads(row: Row, below: Sequence[Row]) -> bool:
    """Unfamiliar headings show by being much shorter than the text under them, or words above figures."""
    if _known(row) * 2 > filled(row):
        return True
    if not below or not _all_labels(row):
        return False
    for index, cell in enumerate(row.cells):
        values = [value for other in below if (value := other.cell(index))]
        if not cell or not values:
            continue
        if cell.endswith("?") or headings.asks_for_description(cell):
            return True
        # Alone on its row, "Solar leasing" is an idea, and "Our ideas" is a heading.
        parts = cell.split()
        most_words = 3 if filled(row) > 1 else 1 + headings.is_known(parts[-1])
        if median_high(map(len, values)) > 2 * len(cell) and len(parts) <= most_words:
            return True
        if not _YEAR.fullmatch(cell) and all(_VALUE.fullmatch(value[:300]) for value in values):
            return True
    return False
