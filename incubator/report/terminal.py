"""Prints text and tables, never reading them as markup."""

from collections.abc import Collection

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from incubator.report.outline import Table
from incubator.report.text import visible

ROOMY_TERMINAL = 80


def say(console: Console, line: str = "", style: str = "", *, whole: bool = False) -> None:
    """A `whole` line is left to the terminal to wrap, so that a path or a command can be copied."""
    console.print(_printable(console, line, style), soft_wrap=whole or not console.is_terminal)


def print_table(console: Console, table: Table, wrapping: Collection[int]) -> None:
    """The `wrapping` columns give way to the others. Nothing is cut short."""
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, cells in enumerate(zip(table.head, *table.rows, strict=True)):
        longest = max(cell_len(line) for cell in cells for line in cell.split("\n"))
        is_fixed = console.width >= ROOMY_TERMINAL and number not in wrapping
        width = min(longest, console.width * 2 // 5) if is_fixed else None
        drawn.add_column(cells[0], overflow="fold", width=width)
    for row in table.rows:
        drawn.add_row(*(_printable(console, cell) for cell in row))
    console.print(drawn)


def _printable(console: Console, text: str, style: str = "") -> Text:
    return Text(visible(text).encode(console.encoding, "replace").decode(console.encoding), style)
