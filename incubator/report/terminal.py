"""A run's result, for the terminal or a log."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from incubator.report.advice import advice
from incubator.report.notices import DISCLAIMER, notices
from incubator.report.text import counted, money, plain, shorten, visible
from incubator.report.view import Entrant, RunView, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout

MOST_VENTURES = 20
_STYLES = {"severe": "bold red", "warning": "yellow", "quiet": ""}


def print_result(record: RunRecord, console: Console) -> None:
    view, manifest = RunView(record), record.manifest

    def say(line: str = "", style: str = "", *, whole: bool = False) -> None:
        console.print(_text(console, line, style), soft_wrap=whole or not console.is_terminal)

    for notice in notices(record):
        say(plain(f"{notice.title} {notice.text}"), _STYLES[notice.level])
        for line in notice.lines:
            if console.is_terminal:
                console.print(_bullet(_text(console, line)))
            else:
                say(f"  - {line}")
        say()

    # Before any finalist is chosen, a line for each empty seat would only bury the screen.
    entrants = view.entrants if view.finalists or not view.best_screened else []
    shown = entrants[:MOST_VENTURES]
    say(view.headline())
    for row in view.best_screened:
        say(f"{row.place.rank}. {shorten(row.title, 60)}: advisors' score {row.place.score_and_interval}")
    if view.ranked and console.is_terminal:
        console.print(_table(console, view, [entrant for entrant in shown if entrant.place.ranked]))
    for entrant in shown:
        if not entrant.place.ranked:
            say(f"Unranked: {shorten(entrant.title, 60)} ({entrant.venture.founder}): {entrant.why_unranked}")
        elif not console.is_terminal:
            say(_line(view, entrant))
    if hidden := len(entrants) - len(shown):
        say(f"And {counted(hidden, 'more venture')} in {layout.PORTFOLIO_CSV}.")
    pairs = [(a.place.standing.rank, b.place.standing.rank) for a, b in view.close_calls() if a in shown]
    if close := [(upper, lower) for upper, lower in pairs if upper and lower]:
        say(f"Too close to call: {close_ranks(close)}.", "yellow")
    for entrant in shown:
        if caveat := view.cut_caveats.get(entrant.idea_id):
            say(f"{shorten(entrant.title, 60)}: {caveat}", "yellow")

    say()
    cost = money(manifest.cost_usd, manifest.unconfirmed_usd)
    calls = counted(sum(used.calls for used in manifest.providers.values()), "call")
    tokens = f"{manifest.tokens.input:,} tokens in and {manifest.tokens.output:,} out"
    say(f"{'Simulated spend' if manifest.simulated else 'Spend'}: {cost}; {calls}, {tokens}.")
    if view.ranked or view.best_screened:
        say(DISCLAIMER, "dim")
    # Paths and commands stay on one line, so that they can be copied.
    say(f"Report: {record.folder / layout.REPORT}", whole=True)
    if to_finish := advice(manifest, record.folder):
        say(str(to_finish), "bold", whole=True)


def _text(console: Console, line: str, style: str = "") -> Text:
    """Never read as markup, and printable in whatever encoding the output has."""
    return Text(visible(line).encode(console.encoding, "replace").decode(console.encoding), style)


def _bullet(line: Text) -> Table:
    grid = Table.grid()
    grid.add_column(width=4)
    grid.add_column(overflow="fold")
    grid.add_row("  - ", line)
    return grid


def _table(console: Console, view: RunView, ranked: list[Entrant]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Venture", overflow="fold")
    table.add_column("Founder", overflow="fold", max_width=12)
    for heading in ("Score", view.interval_name, "Invest", "Mean"):
        table.add_column(heading, justify="right", no_wrap=True)
    for entrant in ranked:
        place = entrant.place
        cells = [place.rank, shorten(entrant.title, 60), entrant.venture.founder, place.score, place.interval]
        table.add_row(*(_text(console, value) for value in [*cells, entrant.votes, tenths(entrant.mean)]))
    return table


def close_ranks(neighbours: list[tuple[int, int]]) -> str:
    """Joins a chain of close neighbours, without saying that its two ends are close."""
    chains: list[list[int]] = []
    for upper, lower in neighbours:
        if not chains or chains[-1][-1] != upper:
            chains.append([upper])
        if lower != upper:
            chains[-1].append(lower)
    words = {1: "the tie at rank {0}", 2: "ranks {0} and {1}"}
    return "; ".join(words.get(len(c), "each step from rank {0} to {1}").format(c[0], c[-1]) for c in chains)


def _line(view: RunView, entrant: Entrant) -> str:
    place = entrant.place
    interval = f" ({view.interval_name} {place.interval})" if place.interval else ""
    return (
        f"{place.rank}. {entrant.title} ({entrant.venture.founder}): score {place.score}{interval}, "
        f"{entrant.votes} would invest, mean {tenths(entrant.mean)}"
    )
