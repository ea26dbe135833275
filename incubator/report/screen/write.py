"""Writes every report of a screen into its folder."""

import base64
import hashlib
from collections import defaultdict

from incubator.report.outline import Figure, Point
from incubator.report.pages import as_sheet, render, render_result
from incubator.report.screen import news, opinions
from incubator.report.screen.memo import build_memo
from incubator.report.screen.news import DealGroup
from incubator.report.screen.slides import Slides
from incubator.report.screen.view import VERDICTS, DealView, ScreenView
from incubator.report.screen.why import why
from incubator.report.text import CsvRow, csv_of
from incubator.schemas.deal_replies import FACTS
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout
from incubator.store.files import remove, write_whole

_MEANINGS = {
    "meet": "worth a first call",
    "ask": "a must-have is not known",
    "pass": "read, and not chosen",
    "excluded": "by your rules",
    "unread": "skipped or not reached",
}
COLUMNS = [
    *("id", "name", "verdict", "rank", "score", "score_low", "score_high", "opinions", "change"),
    *("previous_rank", "failed_rules", "unknown_rules", "reason", "question", "mark", "memo"),
]


def write_reports(record: ScreenRecord) -> None:
    """Reports whatever exists, however far the screen got."""
    view, folder = ScreenView(record), record.folder
    write_whole(folder / layout.DEALS_CSV, deals_csv(view, view.entries))
    write_whole(folder / layout.REPORT, _page(view))
    memos = {folder / entry.memo: entry for entry in view.finalists}
    # An earlier attempt may have had other finalists.
    for stale in set((folder / layout.MEMOS).glob("*.html")) - set(memos):
        remove(stale)
    for path, entry in memos.items():
        write_whole(path, as_sheet(build_memo(entry), record.manifest))


def _page(view: ScreenView) -> str:
    record, script = view.record, render("deals.js")
    since = [news.fresh(view), news.moved(view)] if news.changes(view) else []
    for_a_person, by_rule = news.for_a_person(view), news.by_rule(view)
    others, slides = _other_filters(view), Slides()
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
        why={
            one.deal.deal_id: slides.linked(why(one, record.criteria), one.deal.pdfs) for one in view.entries
        },
        slides=slides,
        opinions=opinions,
        reading=list(map(Point, record.manifest.routine_notes)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _other_filters(view: ScreenView) -> list[DealGroup]:
    changed = [one for one in view.entries if view.record.previous_run_id and one.outcome.change != "same"]
    return [
        DealGroup("finalist", "Finalists", [(one, "") for one in view.finalists]),
        DealGroup("marked", "Marked by you", [(one, "") for one in view.entries if one.outcome.mark]),
        DealGroup("changed", "New or changed", [(one, "") for one in changed]),
    ]


def _index(view: ScreenView, groups: list[DealGroup]) -> list[dict[str, object]]:
    """What the script searches, sorts and filters by, in the order of the table's rows."""
    lists = defaultdict(list)
    for group in groups:
        for entry, _ in group.items:
            lists[entry.deal.deal_id].append(group.key)
    return [
        {
            "name": entry.name,
            "verdict": VERDICTS.index(entry.outcome.verdict),
            "score": entry.outcome.score and round(entry.outcome.score, 3),
            "climb": entry.climb,
            "lists": lists[entry.deal.deal_id],
            "words": entry.words,
        }
        for entry in view.entries
    ]


def deals_csv(view: ScreenView, entries: list[DealView]) -> str:
    """`deals.csv`, which goes back into a CRM by the user's own id."""
    columns = COLUMNS + [f"score_{name}" for name in view.record.criteria.scorecard]
    columns += ["previous_verdict", "near_cut", *FACTS, "not_checked"]
    # The columns are fixed, so a trial's rows carry their label where a person will read it.
    label = "[Simulated] " if view.manifest.simulated else ""
    return csv_of(columns, (_row(entry, label) for entry in entries))


def _row(entry: DealView, label: str) -> CsvRow:
    outcome = entry.outcome
    scores: CsvRow = {f"score_{name}": line.score for name, line in outcome.scorecard.items()}
    return scores | {
        **{name: fact.quote for name, fact in entry.facts.items()},
        "not_checked": "; ".join(entry.not_checked),
        "id": entry.deal.source_id,
        "name": entry.deal.name,
        "verdict": outcome.verdict,
        "rank": outcome.rank,
        "score": outcome.score,
        "score_low": outcome.score_low,
        "score_high": outcome.score_high,
        "opinions": outcome.opinions,
        "change": outcome.change,
        "previous_rank": outcome.previous_rank,
        "previous_verdict": outcome.previous_verdict,
        "near_cut": "yes" if outcome.near_cut else None,
        "failed_rules": "; ".join(outcome.failed_rules),
        "unknown_rules": "; ".join(outcome.unknown_rules),
        "reason": label + outcome.reason,
        "question": outcome.question,
        "mark": outcome.mark.verdict if outcome.mark else None,
        "memo": entry.memo,
    }
