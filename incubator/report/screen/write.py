"""Writes every report of a screen into its folder."""

from incubator.report.screen.memo import build_memo
from incubator.report.screen.page import report_page
from incubator.report.screen.table import deals_csv
from incubator.report.screen.view import ScreenView
from incubator.report.sheet import as_sheet
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout
from incubator.store.files import write_whole


def write_reports(record: ScreenRecord) -> None:
    """Reports whatever exists, however far the screen got."""
    view, folder = ScreenView(record), record.folder
    write_whole(folder / layout.DEALS_CSV, deals_csv(view))
    write_whole(folder / layout.REPORT, report_page(view))
    memos = {folder / entry.memo: entry for entry in view.finalists}
    # An earlier attempt may have had other finalists.
    for stale in set((folder / layout.MEMOS).glob("*.html")) - set(memos):
        stale.unlink(missing_ok=True)
    for path, entry in memos.items():
        write_whole(path, as_sheet(build_memo(view, entry), record.manifest))
