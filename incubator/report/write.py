"""Writes every report of a run into its folder."""

from incubator.report import run_facts
from incubator.report.advice import advice
from incubator.report.memo import Memo, as_markdown, build_memo
from incubator.report.notices import DISCLAIMER, notices
from incubator.report.pages import render
from incubator.report.tables import portfolio_csv, screen_csv
from incubator.report.view import RunView, origin_of, tenths
from incubator.schemas.run import RunRecord
from incubator.store import layout
from incubator.store.files import write_whole


def write_reports(record: RunRecord) -> None:
    """Reports whatever exists, however far the run got."""
    view = RunView(record)
    memos = [build_memo(view, entrant) for entrant in view.entrants]
    write_whole(record.folder / layout.PORTFOLIO_CSV, portfolio_csv(record))
    write_whole(record.folder / layout.REPORT, _page(view, memos))
    write_whole(record.folder / layout.SCREEN_CSV, screen_csv(view))
    for memo in memos:
        write_whole(record.folder / layout.memo(memo.entrant.venture.name), as_markdown(view, memo))


def ranking_markdown(record: RunRecord) -> str:
    """The ranking for a place that shows Markdown, such as a Prefect artifact."""
    return render(
        "ranking.md",
        view=RunView(record),
        manifest=record.manifest,
        notices=notices(record),
        advice=advice(record.manifest, record.folder),
        disclaimer=DISCLAIMER,
        report=str(record.folder.absolute() / layout.REPORT),
    )


def _page(view: RunView, memos: list[Memo]) -> str:
    record = view.record
    return render(
        "report.html",
        view=view,
        manifest=record.manifest,
        rankings=record.rankings,
        memos=memos,
        repeats=run_facts.repeats(view),
        notices=notices(record),
        advice=advice(record.manifest, record.folder),
        disclaimer=DISCLAIMER,
        facts=run_facts,
        origin_of=origin_of,
        tenths=tenths,
    )
