"""Puts text in the order of its places. pdfplumber finds phrases and rows, and pdfminer paragraphs."""

import re
from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import groupby
from statistics import median
from typing import Any, NamedTuple

from pdfminer.layout import LAParams, LTLayoutContainer, LTTextLineHorizontal
from pdfplumber.utils.clustering import cluster_objects
from pdfplumber.utils.text import extract_words

from incubator.intake.decks.page import NEW_LINE, Span, table_row

_FIGURE = re.compile(r"\W*\d[\d.,]*\W*\w{0,2}\W*")
_BULLETS = (*"•●▪■◦*➢-\u2013",)
# In heights of a line: the gap that ends a phrase, and how far from level a row may be.
_WIDE_GAP, _ASKEW = 0.75, 0.35
_MOST_WORDS_IN_A_CELL, _MOST_LINES_IN_A_CELL = 2, 3


class Block(NamedTuple):
    """Text and its place, from the top left."""

    spans: list[Span]
    left: float
    top: float
    right: float
    bottom: float
    level: float
    """The height at which its first line stands."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans if span.seen).strip()


def joined(blocks: list[Block], joint: Span) -> Block:
    spans = [span for block in blocks for span in (joint, *block.spans)][1:]
    _, lefts, tops, rights, bottoms, levels = zip(*blocks, strict=True)
    return Block(spans, min(lefts), min(tops), max(rights), max(bottoms), levels[0])


def _rows(blocks: list[Block], askew: float) -> list[list[Block]]:
    levels: list[Any] = [{"level": block.level, "block": block} for block in blocks]
    rows = cluster_objects(levels, "level", askew)
    return [sorted((one["block"] for one in row), key=lambda block: block.left) for row in rows]


def phrases(words: list[Block]) -> list[Block]:
    """Words that follow each other closely on one level. Turned words stay in the order of drawing."""
    runs = groupby(words, lambda word: not word.spans[0].size)
    turned = [joined([*run], Span(" ")) for is_turned, run in runs if is_turned]
    rows = _rows([word for word in words if word.spans[0].size], 3)
    words = [word for row in rows for word in _with_signs(row)]
    places = [
        {"text": "x", "x0": w.left, "x1": w.right, "size": w.bottom - w.top, "upright": True, "word": w}
        | dict.fromkeys(("top", "doctop", "bottom"), w.level)
        for w in words
    ]
    found = extract_words(places, x_tolerance_ratio=_WIDE_GAP, return_chars=True)
    return [joined([place["word"] for place in phrase["chars"]], Span(" ")) for phrase in found] + turned


def _with_signs(row: list[Block]) -> list[Block]:
    """A currency sign belongs to the next figure, however far off, unless it closely follows one."""
    words: list[Block] = []
    for word in row:
        if words and words[-1].text in "$€£¥" and _FIGURE.fullmatch(word.text):
            word = word._replace(spans=[*words.pop().spans, *word.spans])
        elif words and word.text in "$€£¥" and re.fullmatch(r"[\d.,]+[kM]?", words[-1].text):
            is_close = word.left - words[-1].right < _ASKEW * (word.bottom - word.top)
            word = joined([words.pop(), word], Span(" ")) if is_close else word
        words.append(word)
    return words


def read_lines(lines: list[Block]) -> list[Span]:
    """Lines as paragraphs and tables."""
    if not lines:
        return []
    lines = [line for line in lines if not _is_bullet(line, lines)]
    askew = _ASKEW * median(line.bottom - line.top for line in lines)
    for row in _rows(lines, askew):
        lines = _down_to_axis(row, lines, askew) if len(row) > 2 else lines
    # A table's column looks like a paragraph. What tells them apart is the short text beside it.
    cells = {
        id(line)
        for row in _rows(lines, askew)
        if len(row) > 1 and any(len(line.text.split()) <= _MOST_WORDS_IN_A_CELL for line in row)
        for line in row
    }
    blocks = []
    for stack in _stacks(lines):
        is_column = sum(id(line) in cells for line in stack) > len(stack) / 2
        small = [line.text[0].islower() for line in stack]
        is_sentence = not small[0] and sum(small) >= len(small) / 2
        blocks += stack if is_column and not is_sentence else [joined(stack, NEW_LINE)]
    return read_blocks(blocks, askew)


def _down_to_axis(axis: list[Block], lines: list[Block], askew: float) -> list[Block]:
    """A chart's figures stand as high as their bars. From the top down, growth would read as decline."""
    ceiling = min(label.top for label in axis)
    above = [line for line in lines if line.bottom <= ceiling]
    figures = [line for line in above if _FIGURE.fullmatch(line.text)]
    stacks = (
        [one for one in figures if abs(one.left + one.right - label.left - label.right) < 3 * askew]
        for label in axis
    )
    tops = [stack[0] for stack in stacks if len(stack) == 1]
    worded = {line.level for line in above if not _FIGURE.fullmatch(line.text)}
    adrift = {top.level for top in tops if all(abs(top.level - level) > askew for level in worded)}
    if len(adrift) < 3 or len(tops) < 0.6 * len(axis):
        return lines
    level = min(label.level for label in axis) - 1.5 * askew
    return [one._replace(top=level - 1, bottom=level, level=level) if one in tops else one for one in lines]


def _is_bullet(sign: Block, lines: list[Block]) -> bool:
    """Whether a sign stands just before some words. In a table's cell the same sign is an answer."""
    reach = sign.right + 2.5 * (sign.bottom - sign.top)
    beside = (
        line for line in lines if sign.right <= line.left < reach and sign.top < line.level < sign.bottom + 9
    )
    return sign.text in _BULLETS and any(re.search(r"[^\W\d]", line.text) for line in beside)


def _stacks(lines: list[Block]) -> Iterator[list[Block]]:
    stand_ins = {LTTextLineHorizontal(0): line for line in lines}
    for stand_in, line in stand_ins.items():
        stand_in.set_bbox(
            (line.left, line.top, max(line.right, line.left + 1), max(line.bottom, line.top + 1))
        )
    whole = joined(lines, NEW_LINE)
    page = LTLayoutContainer((whole.left - 1, whole.top - 1, whole.right + 2, whole.bottom + 2))
    for box in page.group_textlines(LAParams(), list(stand_ins)):
        yield sorted((line for one, line in stand_ins.items() if one in box), key=lambda line: line.level)


def read_blocks(blocks: list[Block], askew: float) -> list[Span]:
    """Row by row. Rows whose blocks stand under each other are a table, which keeps its empty cells."""
    tables: list[list[list[Block]]] = []
    for row in (row for level in _rows(blocks, askew) for row in _line_by_line(level)):
        if any(block.text.count("\n") >= _MOST_LINES_IN_A_CELL or "|" in block.text for block in row):
            tables += [[[block]] for block in row]
        elif tables and _continues(tables[-1], row):
            tables[-1].append(row)
        else:
            tables.append([row])
    return [span for table in tables for span in _table_spans(table)]


def _line_by_line(row: list[Block]) -> list[list[Block]]:
    """A box of labels beside a box of as many figures is a table."""
    columns = [
        [
            block._replace(spans=[*line])
            for is_end, line in groupby(block.spans, NEW_LINE.__eq__)
            if not is_end
        ]
        for block in row
    ]
    has_figures = any(all(_FIGURE.fullmatch(line.text) for line in column) for column in columns)
    is_table = has_figures and len({*map(len, columns)}) == 1
    return [[*lines] for lines in zip(*columns, strict=True)] if is_table else [row]


def _columns(table: list[list[Block]]) -> list[float]:
    """Where each column ends."""
    ends: list[float] = []
    for block in sorted((block for row in table for block in row), key=lambda block: block.left):
        ends.append(max(ends.pop(), block.right) if ends and block.left < ends[-1] - 1 else block.right)
    return ends


def _places(row: list[Block], columns: list[float]) -> list[int]:
    return [sum(end < block.right for end in columns) for block in row]


def _continues(table: list[list[Block]], row: list[Block]) -> bool:
    before, columns = len(_columns(table)), _columns([*table, row])
    apart = all(len({*_places(each, columns)}) == len(each) for each in (*table, row))
    is_label = row[0].right <= min(each[0].left for each in table)
    return apart and before > 1 and 0 <= len(columns) - before < len(row) + is_label


def _table_spans(table: list[list[Block]]) -> list[Span]:
    if len(table) == 1:
        row = table[0]
        return table_row(block.spans for block in row) if len(row) > 1 else [*row[0].spans, NEW_LINE]
    columns = _columns(table)
    # Tiles: rows of figures, each over a row of their labels.
    figures = [[bool(_FIGURE.fullmatch(block.text)) for block in row] for row in table]
    if figures == [[True] * len(columns), [False] * len(columns)] * (len(table) // 2):
        tiles = (pair for at in range(0, len(table), 2) for pair in zip(*table[at : at + 2], strict=True))
        return [span for tile in tiles for span in table_row(block.spans for block in tile)]
    rows = (dict(zip(_places(row, columns), row, strict=True)) for row in table)
    cells = ([row[n].spans if n in row else [] for n in range(max(row) + 1)] for row in rows)
    return [span for row in cells for span in table_row(row)]


def area_without_text(drawings: Iterable[Block], text: list[Block]) -> float:
    """The area of the drawings that are more than a backdrop to text."""
    # A map or a plot may have a hundred thousand specks.
    largest = nlargest(200, drawings, key=lambda drawing: _shared(drawing, drawing))
    return sum(
        area
        for drawing in largest
        if sum(_shared(drawing, block) for block in text) < 0.1 * (area := _shared(drawing, drawing))
    )


def _shared(one: Block, other: Block) -> float:
    across = min(one.right, other.right) - max(one.left, other.left)
    return max(across, 0) * max(min(one.bottom, other.bottom) - max(one.top, other.top), 0)
