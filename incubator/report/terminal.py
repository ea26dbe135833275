"""A run's result, for the terminal or a log."""

from rich.console import Console

from incubator.report.notices import notices
from incubator.report.printer import Printer
from incubator.report.text import counted, shorten
from incubator.report.view import Entrant, RunView, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout

MOST_VENTURES = 20


def print_result(record: RunRecord, console: Console) -> None:
    view, printer = RunView(record), Printer(console)
    say = printer.say
    printer.notices(notices(record))

    # Before any finalist is chosen, a line for each empty seat would only bury the screen.
    entrants = view.entrants if view.finalists or not view.best_screened else []
    shown = entrants[:MOST_VENTURES]
    say(view.headline())
    for row in view.best_screened:
        say(f"{row.place.rank}. {shorten(row.title, 60)}: advisors' score {row.place.score_and_interval}")
    if view.ranked and console.is_terminal:
        rows = [_row(entrant) for entrant in shown if entrant.place.ranked]
        printer.table(["Venture", "Founder"], ["Score", view.interval_name, "Invest", "Mean"], rows)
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
    printer.ending(record, has_opinions=bool(view.ranked or view.best_screened))


def _row(entrant: Entrant) -> list[str]:
    place = entrant.place
    cells = [place.rank, shorten(entrant.title, 60), entrant.venture.founder, place.score, place.interval]
    return [*cells, entrant.votes, tenths(entrant.mean)]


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
