"""The result of a screen in brief."""

from incubator.report.screen import news
from incubator.report.screen.memo import build_memo
from incubator.report.screen.news import DealGroup
from incubator.report.screen.view import TOP, ScreenView
from incubator.report.summary import MOST_RANKED, Line, Ranked, Summary
from incubator.report.text import at_most, counted, shorten
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout


def summarise(record: ScreenRecord) -> Summary:
    view = ScreenView(record)
    changes = news.changes(view)
    opening = [view.tally(), *([f"Since the last screen: {changes}"] if changes else [])]
    groups = [news.fresh(view), news.moved(view), *news.for_a_person(view)]
    remarks = [_in_a_line(group) for group in groups if group.items]
    if view.entries:
        memos = f", and {counted(len(view.finalists), 'memo')} in {layout.MEMOS}/" if view.finalists else ""
        remarks.append(f"Beside the report: every deal in {layout.DEALS_CSV}{memos}.")
    ranking = [
        Ranked(one.place, {"Company": one.name, "Verdict": one.outcome.verdict}, {"Would meet": one.votes})
        for n, one in enumerate(view.ranked)
        if n < TOP or one.memo
    ]
    return Summary(
        record,
        view.notices(),
        [Line(text, "bold") for text in opening],
        paragraphs=[opening, *_leaders(view), list(map(_in_a_line, news.for_a_person(view)))],
        ranking=ranking[:MOST_RANKED],
        interval_name=view.interval_name,
        remarks=remarks,
        memos=lambda: [(memo.title, memo) for memo in map(build_memo, view.finalists)],
    )


def _leaders(view: ScreenView) -> list[list[str]]:
    """The digest's paragraphs on what is new, or on the best deals of a first screen."""
    best = [(one, f"{one.outcome.verdict}, {one.place.score}/10") for one in view.ranked if one.worth_meeting]
    if not news.changes(view):
        return [_in_a_list(DealGroup("best", "Worth meeting (models' opinions, not forecasts)", best))]
    fresh = _in_a_list(news.fresh(view)) or ["No new or changed deal is worth meeting."]
    return [fresh, _in_a_list(news.moved(view))]


def _in_a_list(group: DealGroup) -> list[str]:
    return [f"{group.title}:", *(f"- {item}" for item in _named(group, 5))] if group.items else []


def _in_a_line(group: DealGroup) -> str:
    return f"{group.title}: {'; '.join(_named(group, 3))}."


def _named(group: DealGroup, most: int) -> list[str]:
    return at_most([f"{shorten(entry.name, 60)} ({words})" for entry, words in group.items], most)
