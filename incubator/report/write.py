"""Writes every report of a run into its folder."""

from incubator.report import run_facts
from incubator.report.cards import Card, memo_key, titled_card, top_card
from incubator.report.development import origin_link
from incubator.report.memo import as_markdown, build_memo
from incubator.report.notices import notices
from incubator.report.outline import Memo
from incubator.report.pages import render_result
from incubator.report.sheet import as_sheet
from incubator.report.short_memo import short_memo
from incubator.report.tables import portfolio_csv, screen_csv
from incubator.report.view import Entrant, RunView, origin_of, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout
from incubator.store.files import write_whole


def write_reports(record: RunRecord) -> None:
    """Reports whatever exists, however far the run got."""
    view = RunView(record)
    memos = [(entrant, build_memo(view, entrant)) for entrant in view.entrants]
    write_whole(record.folder / layout.PORTFOLIO_CSV, portfolio_csv(view))
    write_whole(record.folder / layout.REPORT, _page(view, memos))
    write_whole(record.folder / layout.SCREEN_CSV, screen_csv(view))
    for entrant, memo in memos:
        name = entrant.venture.name
        write_whole(record.folder / layout.memo(name), as_markdown(view, memo))
        write_whole(
            record.folder / layout.sheet(name), as_sheet(short_memo(view, entrant, memo), record.manifest)
        )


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
    return render_result("ranking.md", record, notices(record), view=RunView(record))


def _page(view: RunView, memos: list[tuple[Entrant, Memo]]) -> str:
    record = view.record
    return render_result(
        "report.html",
        record,
        notices(record),
        view=view,
        rankings=record.rankings,
        memos=memos,
        repeats=run_facts.repeats(view),
        facts=run_facts,
        origin_of=origin_of,
        origin_link=origin_link,
        sheet_path=layout.sheet,
        tenths=tenths,
    )
