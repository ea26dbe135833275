"""Writes every report of a run into its folder."""

from incubator.report import run_facts
from incubator.report.outline import Memo
from incubator.report.pages import render_result
from incubator.report.portfolio.development import origin_link
from incubator.report.portfolio.facts import choices, overview, repeats
from incubator.report.portfolio.memo import as_markdown, build_memo
from incubator.report.portfolio.short_memo import short_memo
from incubator.report.portfolio.tables import portfolio_csv, screen_csv
from incubator.report.portfolio.view import Entrant, RunView, origin_of
from incubator.report.sheet import as_sheet
from incubator.report.text import tenths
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


def _page(view: RunView, memos: list[tuple[Entrant, Memo]]) -> str:
    record = view.record
    return render_result(
        "report.html",
        record,
        view.notices(),
        view=view,
        rankings=record.rankings,
        memos=memos,
        overview=overview(view),
        repeats=repeats(view),
        choices=choices(record.manifest.settings),
        facts=run_facts,
        origin_of=origin_of,
        origin_link=origin_link,
        sheet_path=layout.sheet,
        tenths=tenths,
    )
