"""A run in brief: for the terminal, for a chat message and for Prefect's Artifacts tab."""

from rich.console import Console

from incubator.report.cards import Card, memo_key, titled_card, top_card
from incubator.report.digest import Digest, dated_title, digest_of, inert
from incubator.report.pages import render_result
from incubator.report.places import close_ranks
from incubator.report.portfolio.memo import as_markdown, build_memo
from incubator.report.portfolio.view import Entrant, RunView
from incubator.report.printer import Printer
from incubator.report.text import counted, shorten, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout

MOST_VENTURES = 20
MOST_IN_A_DIGEST = 3


def print_result(record: RunRecord, console: Console) -> None:
    view, printer = RunView(record), Printer(console)
    say = printer.say
    printer.notices(view.notices())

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


def _line(view: RunView, entrant: Entrant) -> str:
    place = entrant.place
    interval = f" ({view.interval_name} {place.interval})" if place.interval else ""
    return (
        f"{place.rank}. {entrant.title} ({entrant.venture.founder}): score {place.score}{interval}, "
        f"{entrant.votes} would invest, mean {tenths(entrant.mean)}"
    )


def digest(record: RunRecord) -> Digest:
    sector = record.manifest.settings.pipeline.sector_focus
    title = dated_title("run", record) + (f": {inert(sector, 60)}" if sector else "")
    return digest_of(record, title, [top_ventures(record)])


def top_ventures(record: RunRecord) -> list[str]:
    """A heading, then a line for each of the first places."""
    view = RunView(record)
    if not view.ranked:
        return [inert(view.headline(), 300)] + [
            f"{row.place.standing.rank}. {inert(row.title, 80)}: {row.place.score}/10 from advisors"
            for row in view.best_screened[:MOST_IN_A_DIGEST]
        ]
    verdict = "No investor would invest. " if view.nobody_would_invest else ""
    so_far = "" if record.manifest.status == "complete" else f" in this {record.manifest.status} run"
    ranked = counted(len(view.ranked), "ranked venture")
    lines = [f"{verdict}Top of {ranked}{so_far} (models' opinions, not forecasts):"]
    for entrant in view.ranked[:MOST_IN_A_DIGEST]:
        standing = entrant.place.standing
        close = "; too close to call against the next" if standing.too_close_to_next else ""
        lines.append(
            f"{standing.rank}. {inert(entrant.title, 80)} ({entrant.venture.founder}): "
            f"{entrant.place.score}/10, {entrant.votes} would invest{close}"
        )
    return lines


def cards(record: RunRecord, report_link: str) -> list[Card]:
    """The ranking, then a memo for each venture that has an idea."""
    view, manifest = RunView(record), record.manifest
    found = [top_card("portfolio", manifest, report_link, ranking_markdown(record))]
    for place, entrant in enumerate((entrant for entrant in view.entrants if entrant.idea_id), 1):
        key = memo_key(place, len(str(len(view.entrants))), entrant.venture.name)
        text = as_markdown(view, build_memo(view, entrant), links=False)
        found.append(titled_card(key, manifest, entrant.title, text))
    return found


def ranking_markdown(record: RunRecord) -> str:
    """The ranking for a place that shows Markdown, such as a Prefect artifact."""
    view = RunView(record)
    return render_result("ranking.md", record, view.notices(), view=view)
