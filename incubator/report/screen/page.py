"""A screen's `report.html`."""

import base64
import hashlib
from collections import defaultdict

from incubator.report import run_facts
from incubator.report.outline import Figure, Point, labelled
from incubator.report.pages import render, render_result
from incubator.report.screen import news, opinions
from incubator.report.screen.news import Listing
from incubator.report.screen.view import VERDICTS, Entry, ScreenView
from incubator.report.screen.why import why
from incubator.report.text import plain, shorten
from incubator.schemas.settings import Settings

_MEANINGS = {
    "meet": "worth a first call",
    "ask": "a must-have is not known",
    "pass": "read, and not chosen",
    "excluded": "by your rules",
    "unread": "skipped or not reached",
}


def report_page(view: ScreenView) -> str:
    record, script = view.record, render("deals.js")
    since = [news.fresh(view), news.moved(view)] if news.changes(view) else []
    for_a_person, by_rule = news.for_a_person(view), news.by_rule(view)
    others = _other_filters(view)
    return render_result(
        "deals.html",
        record,
        view.notices(),
        view=view,
        criteria=record.criteria,
        counts=[Figure(verdict, f"{view.counts[verdict]:,}", _MEANINGS[verdict]) for verdict in VERDICTS],
        changes=news.changes(view),
        since=since,
        for_a_person=for_a_person,
        by_rule=by_rule,
        filters=[*others, *since, *for_a_person],
        index=_index(view, [*others, *since, *for_a_person, *by_rule]),
        why=why,
        opinions=opinions,
        facts=run_facts,
        choices=_choices(record.manifest.settings),
        reading=list(map(Point, record.manifest.routine_notes)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _other_filters(view: ScreenView) -> list[Listing]:
    changed = [one for one in view.entries if view.record.previous_run_id and one.outcome.change != "same"]
    return [
        Listing("finalist", "Finalists", [(one, "") for one in view.finalists]),
        Listing("marked", "Marked by you", [(one, "") for one in view.entries if one.outcome.mark]),
        Listing("changed", "New or changed", [(one, "") for one in changed]),
    ]


def _index(view: ScreenView, listings: list[Listing]) -> list[dict[str, object]]:
    """What the script searches, sorts and filters by, in the order of the table's rows."""
    lists = defaultdict(list)
    for listing in listings:
        for entry, _ in listing.items:
            lists[entry.deal.deal_id].append(listing.key)
    return [
        {
            "name": entry.name,
            "verdict": VERDICTS.index(entry.outcome.verdict),
            "score": entry.outcome.score and round(entry.outcome.score, 3),
            "climb": entry.climb,
            "lists": lists[entry.deal.deal_id],
            "words": _words(entry),
        }
        for entry in view.entries
    ]


def _words(entry: Entry) -> str:
    opening = shorten(entry.opening.value, 500) if entry.opening else ""
    return plain(f"{entry.deal.source_id or ''} {opening} {entry.outcome.reason} {entry.deal.fund_note}")


def _choices(settings: Settings) -> list[Point]:
    return labelled(
        {
            "Companies": run_facts.from_file(settings.companies_file),
            "Web search": settings.search.type if settings.search else "off",
            "Advisor roles": run_facts.advisor_roles(settings),
            "Budget": run_facts.budget(settings),
        }
    )
