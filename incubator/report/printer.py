"""What every result says in a terminal or a log, before and after its ranking."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from incubator.report.advice import advice
from incubator.report.notices import DISCLAIMER, Notice
from incubator.report.text import counted, money, plain, visible
from incubator.schemas.run import FolderRecord
from incubator.store import layout

_STYLES = {"severe": "bold red", "warning": "yellow", "quiet": ""}


@dataclass(frozen=True)
class Printer:
    console: Console

    def say(self, line: str = "", style: str = "", *, whole: bool = False) -> None:
        self.console.print(self._text(line, style), soft_wrap=whole or not self.console.is_terminal)

    def notices(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            self.say(plain(f"{notice.title} {notice.text}"), _STYLES[notice.level])
            for line in notice.lines:
                self._bullet(line)
            self.say()

    def table(self, words: list[str], figures: list[str], rows: Iterable[list[str]]) -> None:
        """The columns are the rank, then `words`, which fold, then `figures`."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        table.add_column("#", justify="right", no_wrap=True)
        for place, heading in enumerate(words):
            table.add_column(heading, overflow="fold", max_width=12 if place else None)
        for heading in figures:
            table.add_column(heading, justify="right", no_wrap=True)
        for row in rows:
            table.add_row(*map(self._text, row))
        self.console.print(table)

    def ending(self, record: FolderRecord, *, has_opinions: bool) -> None:
        manifest, folder = record.manifest, record.folder
        self.say()
        cost = money(manifest.cost_usd, manifest.unconfirmed_usd)
        calls = counted(sum(used.calls for used in manifest.providers.values()), "call")
        tokens = f"{manifest.tokens.input:,} tokens in and {manifest.tokens.output:,} out"
        self.say(f"{'Simulated spend' if manifest.simulated else 'Spend'}: {cost}; {calls}, {tokens}.")
        if has_opinions:
            self.say(DISCLAIMER, "dim")
        # Paths and commands stay on one line, so that they can be copied.
        self.say(f"Report: {folder / layout.REPORT}", whole=True)
        if to_finish := advice(manifest, folder):
            self.say(str(to_finish), "bold", whole=True)

    def _text(self, line: str, style: str = "") -> Text:
        """Never read as markup, and printable in whatever encoding the output has."""
        encoding = self.console.encoding
        return Text(visible(line).encode(encoding, "replace").decode(encoding), style)

    def _bullet(self, line: str) -> None:
        if not self.console.is_terminal:
            self.say(f"  - {line}")
            return
        grid = Table.grid()
        grid.add_column(width=4)
        grid.add_column(overflow="fold")
        grid.add_row("  - ", self._text(line))
        self.console.print(grid)
