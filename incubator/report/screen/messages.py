"""A screen in brief: for the terminal, for a chat message and for Prefect's Artifacts tab."""

import re
from itertools import pairwise

from rich.console import Console

from incubator.report.cards import Card, memo_key, titled_card, top_card
from incubator.report.digest import Digest, dated_title, digest_of, inert
from incubator.report.notices import notices_for_outsiders
from incubator.report.pages import render, render_result
from incubator.report.places import close_ranks
from incubator.report.printer import Printer
from incubator.report.screen import news
from incubator.report.screen.memo import build_memo
from incubator.report.screen.news import Listing
from incubator.report.screen.view import Entry, ScreenView
from incubator.report.text import counted, shorten
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout

MOST_RANKED = 20
MOST_NAMED = 5


def digest(record: ScreenRecord) -> Digest:
    view = ScreenView(record)
    if changes := news.changes(view):
        fresh = news.fresh(view)
        nothing = [] if fresh.items else ["No new or changed deal is worth meeting."]
        opening, leading = [f"Since the last screen: {changes}", *nothing], [fresh, news.moved(view)]
    else:
        best = [
            (one, f"{one.outcome.verdict}, {one.place.score}/10") for one in view.ranked if one.worth_meeting
        ]
        opening, leading = [], [Listing("best", "Worth meeting (models' opinions, not forecasts)", best)]
    lists = [
        [f"{listing.title}:", *(f"- {inert(item, 160)}" for item in _named(listing, MOST_NAMED))]
        for listing in leading
        if listing.items
    ]
    flagged = [inert(_in_a_line(listing), 300) for listing in news.for_a_person(view)]
    return digest_of(record, dated_title("screen", record), [[view.tally(), *opening], *lists, flagged])


def print_result(record: ScreenRecord, console: Console) -> None:
    view, printer = ScreenView(record), Printer(console)
    printer.notices(view.notices())
    printer.say(view.tally(), "bold")
    if changes := news.changes(view):
        printer.say(f"Since the last screen: {changes}")

    top = view.top(MOST_RANKED)
    if top and console.is_terminal:
        printer.table(["Company", "Verdict"], ["Score", view.interval_name, "Would meet"], map(_row, top))
    else:
        for entry in top:
            place = entry.place
            printer.say(
                f"{place.rank}. {entry.name}: {entry.outcome.verdict}, score {place.score_and_interval}"
            )
    close = [
        (above.outcome.rank or 0, below.outcome.rank or 0)
        for above, below in pairwise(view.ranked[: MOST_RANKED + 1])
        if above.place.standing.too_close_to_next and above in top
    ]
    if close:
        printer.say(f"Too close to call: {close_ranks(close)}.", "yellow")
    for listing in _listings(view):
        printer.say(_in_a_line(listing))
    if view.entries:
        memos = f", and {counted(len(view.finalists), 'memo')} in {layout.MEMOS}/" if view.finalists else ""
        printer.say(f"Beside the report: every deal in {layout.DEALS_CSV}{memos}.")
    printer.ending(record, has_opinions=bool(record.assessments))


def cards(record: ScreenRecord, report_link: str) -> list[Card]:
    """The ranking, then each finalist's memo."""
    view, manifest = ScreenView(record), record.manifest
    ranking = render_result(
        "deals.md",
        record,
        view.notices(),
        view=view,
        link=report_link,
        top=view.top(MOST_RANKED),
        changes=news.changes(view),
        listings=list(map(_in_a_line, _listings(view))),
    )
    found = [top_card("screen", manifest, report_link, ranking)]
    for place, entry in enumerate(view.finalists, 1):
        name = "-".join(re.findall("[a-z0-9]+", entry.name.lower()))[:40].rstrip("-") or "company"
        key = memo_key(place, max(2, len(str(len(view.finalists)))), name)
        memo = build_memo(view, entry)
        text = render(
            "memo.md", memo=memo, notices=notices_for_outsiders(manifest), manifest=manifest, links=False
        )
        found.append(titled_card(key, manifest, entry.name, text))
    return found


def _row(entry: Entry) -> list[str]:
    place = entry.place
    return [
        place.rank,
        shorten(entry.name, 60),
        entry.outcome.verdict,
        place.score,
        place.interval,
        entry.votes,
    ]


def _listings(view: ScreenView) -> list[Listing]:
    return [one for one in (news.fresh(view), news.moved(view), *news.for_a_person(view)) if one.items]


def _in_a_line(listing: Listing) -> str:
    return f"{listing.title}: {'; '.join(_named(listing, 3))}."


def _named(listing: Listing, most: int) -> list[str]:
    named = [f"{shorten(entry.name, 60)} ({words})" for entry, words in listing.items[:most]]
    return named + ([f"and {len(listing.items) - most:,} more"] if len(listing.items) > most else [])
