"""Any run's result in brief: for the terminal, for a chat message and for Prefect's Artifacts tab."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from rich.console import Console

from incubator.report.advice import advice
from incubator.report.digest import Digest, digest_of
from incubator.report.notices import DISCLAIMER, Notice, notices_for_outsiders
from incubator.report.outline import Memo, Table
from incubator.report.pages import render, render_result
from incubator.report.places import Place, close_calls
from incubator.report.terminal import print_table, say
from incubator.report.text import counted, markdown, money, plain, shorten
from incubator.schemas.run import FolderRecord
from incubator.store import layout

MOST_RANKED = 20

_STYLES = {"severe": "bold red", "warning": "yellow", "quiet": ""}
_CARDS = {
    "screen": ("screen", "Screen"),
    "backtest": ("backtest", "Back-test"),
    "check": ("check", "Check"),
    "ask": ("answer", "Answer"),
}


class Card(NamedTuple):
    key: str
    """Prefect takes only lower-case letters, digits and dashes."""
    description: str
    markdown: str


class Line(NamedTuple):
    text: str
    style: str = ""


class Ranked(NamedTuple):
    """A row of a ranking. Its cells are by their column's heading."""

    place: Place
    names: dict[str, str]
    """What is ranked, then at most one word about it."""
    figures: dict[str, str]
    score_name: str = "score"

    def in_a_line(self) -> str:
        name, *about = self.names.values()
        named = " ".join([shorten(name, 80), *(f"({word})" for word in about)])
        figures = "".join(f", {value} {heading.lower()}" for heading, value in self.figures.items() if value)
        return f"{self.place.rank}. {named}: {self.score_name} {self.place.score_and_interval}{figures}"


@dataclass(frozen=True)
class Summary:
    record: FolderRecord
    notices: list[Notice]
    headline: list[Line]
    paragraphs: list[list[str]]
    """What the digest says of the result."""
    ranking: list[Ranked] = field(default_factory=list)
    interval_name: str = ""
    remarks: list[str] = field(default_factory=list)
    """They follow the ranking."""
    memos: Callable[[], list[tuple[str, Memo]]] = list
    """Builds the memos, best first, each with a name for its card's key."""

    def print_to(self, console: Console) -> None:
        for notice in self.notices:
            say(console, plain(f"{notice.title} {notice.text}"), _STYLES[notice.level])
            for line in notice.lines:
                say(console, f"  - {line}")
            say(console)
        for text, style in self.headline:
            say(console, text, style)
        if console.is_terminal and (table := self._table()):
            print_table(console, table, wrapping=[1])
        else:
            for row in self.ranking:
                say(console, row.in_a_line())
        for remark in self._remarks():
            say(console, remark)
        self._print_ending(console)

    def digest(self) -> Digest:
        return digest_of(self.record, self.paragraphs)

    def cards(self, report_link: str) -> list[Card]:
        """The result, then each memo."""
        manifest, memos = self.record.manifest, self.memos()
        label = "Simulated. " if manifest.simulated else ""
        key, title = _CARDS.get(manifest.settings.kind, ("portfolio", "Ranking"))
        shown = {"headline": self.headline, "table": self._table(), "remarks": self._remarks()}
        text = render_result("card.md", self.record, self.notices, title=title, link=report_link, **shown)
        cards = [Card(key, f"{label}The {title.lower()}. [Open the report]({report_link})", text)]
        notices = notices_for_outsiders(manifest)
        for place, (name, memo) in enumerate(memos, 1):
            words = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40].rstrip("-") or "company"
            key = f"memo-{place:0{len(str(len(memos)))}}-{words}"
            text = render("memo.md", memo=memo, notices=notices, manifest=manifest, links=False)
            cards.append(Card(key, label + markdown(memo.title), text))
        return cards

    def _table(self) -> Table | None:
        if not self.ranking:
            return None
        first = self.ranking[0]
        rows = [
            [place.rank, *names.values(), place.score, place.interval, *figures.values()]
            for place, names, figures, _ in self.ranking
        ]
        head = ["#", *first.names, first.score_name.capitalize(), self.interval_name, *first.figures]
        return Table(head, [[shorten(cell, 60) for cell in row] for row in rows])

    def _remarks(self) -> list[str]:
        close = close_calls(row.place for row in self.ranking)
        return [f"Too close to call: {close}.", *self.remarks] if close else self.remarks

    def _print_ending(self, console: Console) -> None:
        manifest, folder = self.record.manifest, self.record.folder
        cost = money(manifest.cost_usd, manifest.unconfirmed_usd)
        calls = counted(sum(used.calls for used in manifest.providers.values()), "call")
        tokens = f"{manifest.tokens.input:,} tokens in and {manifest.tokens.output:,} out"
        say(console, f"\n{'Simulated spend' if manifest.simulated else 'Spend'}: {cost}; {calls}, {tokens}.")
        if manifest.settings.kind != "check" and (self.ranking or self.record.has_results):
            say(console, DISCLAIMER, "dim")
        say(console, f"Report: {folder / layout.REPORT}", whole=True)
        if to_finish := advice(manifest, folder):
            say(console, str(to_finish), "bold", whole=True)
