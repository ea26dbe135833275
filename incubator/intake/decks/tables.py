"""Tells a company's financial model from a list of deals, and reads the model as text."""

import re
from pathlib import Path
from typing import Literal

from incubator.errors import ConfigError
from incubator.intake import contacts, headings
from incubator.intake.grid import HEADER_SEARCH_ROWS, MAX_BYTES, Grid, ListFile
from incubator.intake.header import recognised_header
from incubator.intake.readers import read_grid
from incubator.intake.text import read_bytes
from incubator.schemas.decks import mark, without_brackets
from incubator.schemas.ideas import Detail

MOST_CHARACTERS = 8_000
MODEL_WORDS = re.compile(
    r"\b(model|financials|forecasts?|projections?|budget|p l|pnl|kpis?|metrics|cap ?table|cash ?flow)\b"
)
_LIST_WORDS = re.compile(r"\b(crm|deals?|dealflow|companies|startups|pipeline|applications)\b")
_FIGURE = re.compile(r"[\W\d]*\d[\W\d]*[kKmMx]?")


def table_kind(path: Path) -> Literal["list", "model", "unclear"]:
    """By its name, its headings, and then its share of figures."""
    name = headings.phrase(path.stem)
    if MODEL_WORDS.search(name) and not _LIST_WORDS.search(name):
        return "model"
    try:
        sheets = _sheets(path)
    except ConfigError:
        return "unclear"
    first = sheets[0]
    if recognised_header(first.rows, ListFile(path, "ideas")) is not None or first.headings:
        return "list"
    cells = [cell for one in sheets for row in one.rows[:HEADER_SEARCH_ROWS] for cell in row.cells if cell]
    has_names = any(headings.name_rank(cell) is not None for row in first.rows[:3] for cell in row.cells)
    is_figures = 2 * sum(bool(_FIGURE.fullmatch(cell[:40])) for cell in cells) > len(cells)
    return "model" if is_figures and not has_names else "unclear"


def read_model(path: Path, notes: list[str]) -> list[Detail]:
    """Its sheets share the room, so that a long one leaves some for the others."""
    sheets, room, parts = _sheets(path), MOST_CHARACTERS, list[Detail]()
    for number, grid in enumerate(sheets):
        label = f"{path.name}, {grid.worksheet}" if sheets[1:] else path.name
        notes += [f"{label}: {note}" for note in grid.notes]
        text = ""
        for cells in [*filter(None, [grid.headings]), *(row.cells for row in grid.rows)]:
            line = " | ".join(cell for at, cell in enumerate(cells, start=1) if at not in grid.hidden_columns)
            if len(text) + len(line) > room // (len(sheets) - number):
                notes.append(f"Only the first {len(text):,} characters of {label} were read.")
                text += mark("the rest is left out")
                break
            text += f"{without_brackets(contacts.mask(line.rstrip(' |')))}\n"
        room -= len(text)
        parts.append(Detail(label=contacts.mask(label), value=text.strip()))
    return parts


def _sheets(path: Path) -> list[Grid]:
    file = ListFile(path, "ideas", needs_description=False, every_sheet=True)
    grid = read_grid(read_bytes(path, what="file", max_bytes=MAX_BYTES["ideas"]), file)
    return grid.sheets or [grid]
