"""The latest screen as an inbox, and each deal's page."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Response

from incubator.deals.identity import compared_with
from incubator.deals.marks import marks_on, store_mark
from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.ledger.rows import fingerprint, folded
from incubator.ledger.screens import with_company
from incubator.report.answers import answers_on, as_topic
from incubator.report.screen import news
from incubator.report.screen.view import VERDICTS, DealView, ScreenView
from incubator.report.screen.why import why
from incubator.report.screen.write import deals_csv
from incubator.report.text import plain
from incubator.schemas.deals import Mark
from incubator.store import layout
from incubator.store.marks import read_marks
from incubator.store.reading import read_screen, screens_in
from incubator.store.uploads import uploads_in
from incubator.web.starting import Typed
from incubator.web.workspace import Here, Workspace, go_to, page

PAGE_SIZE = 50

router = APIRouter(prefix="/deals")


class Inbox:
    """A screen, read once for all its pages."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.view = folder, ScreenView(read_screen(folder))
        new_first = sorted(self.view.entries, key=lambda entry: entry.outcome.change == "same")
        self.entries = {entry.deal.deal_id: entry for entry in new_first}
        self._companies = [entry.deal.company for entry in new_first]
        self._likenesses = compared_with(self._companies)
        self.words = lru_cache(maxsize=None)(self._words)

    def _words(self, deal_id: str) -> str:
        return folded(f"{self.entries[deal_id].name} {self.entries[deal_id].words}")

    def marks(self) -> dict[str, Mark]:
        """As they stand now, which is what the next screen will find."""
        out = self.folder.parent
        marks = [mark for mark in read_marks(out, simulated=self.view.manifest.simulated) if not mark.idea]
        if not all(mark.company for mark in marks):
            with Ledger.open(out) as ledger:
                marks = [with_company(ledger, mark) for mark in marks]
        return marks_on(self._companies, marks, self._likenesses)[0]


@lru_cache(maxsize=2)
def _read(folder: Path, _fingerprint: str) -> Inbox:
    return Inbox(folder)


def _latest(here: Workspace) -> Inbox | None:
    """A trial never hides a real screen, unless the workspace is a trial too."""
    wanted, other = bool(here.flags.get("use_mock")), None
    for folder, manifest in screens_in(here.out):
        if (folder / layout.DEAL_OUTCOMES).exists():
            if manifest.simulated == wanted:
                return _read(folder, fingerprint(folder))
            other = other or folder
    return _read(other, fingerprint(other)) if other else None


def keep_ready(here: Workspace) -> None:
    """Thousands of deals take a second or more to read, so that is done before anyone asks."""
    while True:
        with suppress(ConfigError, OSError):
            _latest(here)
        time.sleep(60)


def _named(here: Workspace, run: str) -> Inbox:
    for folder in here.out.glob("run_*"):
        if folder.name == run:
            return _read(folder, fingerprint(folder))
    raise HTTPException(404, "There is no such screen.")


def _shown(here: Workspace, run: str, deal_id: str) -> tuple[Inbox, DealView]:
    """An address names its screen, so a page that was open overnight still means the same company."""
    if deal_id not in (inbox := _named(here, run)).entries:
        raise HTTPException(404, "There is no such deal.")
    return inbox, inbox.entries[deal_id]


def _with_mark(entry: DealView, mark: Mark | None) -> DealView:
    return replace(entry, outcome=entry.outcome.model_copy(update={"mark": mark}))


@router.get("")
def deals(
    here: Here, q: str = "", verdict: str = "", show: str = "", skip: Annotated[int, Query(ge=0)] = 0
) -> Response:
    inbox, words = _latest(here), folded(q).split()
    began = inbox.view.manifest.started_at.timestamp() if inbox else 0
    files = uploads_in(here.out)
    waiting = [path for path in files if path.stat().st_mtime > began]
    values = {"waiting": waiting, "screened": [path for path in files if path not in waiting]}
    if inbox is None:
        return page("inbox.html", inbox=None, **values)
    marks = inbox.marks()

    def is_wanted(deal_id: str, entry: DealView) -> bool:
        mark = marks.get(deal_id)
        lists = [
            "",
            (mark and mark.verdict) or "unmarked",
            "same" if entry.outcome.change == "same" else "new",
        ]
        note = folded(mark.note) if mark else ""
        is_listed = show in lists and verdict in ("", entry.outcome.verdict)
        return is_listed and all(word in inbox.words(deal_id) or word in note for word in words)

    found = [entry for deal_id, entry in inbox.entries.items() if is_wanted(deal_id, entry)]
    return page(
        "inbox.html",
        inbox=inbox,
        marks=marks,
        found=found,
        asked={"q": q, "verdict": verdict, "show": show},
        skip=skip,
        size=PAGE_SIZE,
        verdicts=VERDICTS,
        changes=news.changes(inbox.view),
        reports=here.reports,
        **values,
    )


@router.get("/{run}/deals.csv")
def download(here: Here, run: str) -> Response:
    """The saved file lacks the marks that were made since."""
    inbox = _named(here, run)
    marks = inbox.marks()
    entries = [_with_mark(entry, marks.get(entry.deal.deal_id)) for entry in inbox.view.entries]
    return Response(
        deals_csv(inbox.view, entries), media_type="text/csv", headers={"Cache-Control": "no-store"}
    )


@router.get("/{run}/{deal_id}")
def deal(here: Here, run: str, deal_id: str) -> Response:
    inbox, entry = _shown(here, run, deal_id)
    mark, record = inbox.marks().get(deal_id), inbox.view.record
    # What judges said of an earlier mark is no answer to this one.
    entry = entry if mark == entry.outcome.mark else _with_mark(entry, None)
    return page(
        "deal.html",
        inbox=inbox,
        entry=entry,
        mark=mark,
        topics=why(entry, record.criteria),
        answers=list(map(as_topic, answers_on(here.out, deal_id, simulated=record.manifest.simulated))),
        reports=here.reports,
    )


@router.post("/{run}/{deal_id}")
def mark(
    here: Here,
    run: str,
    deal_id: str,
    verdict: Annotated[Literal["meet", "pass", "clear", ""], Form()] = "",
    note: Typed = "",
    shown_note: Typed = "",
) -> Response:
    """A note that was not edited stays as it is, since another partner may have changed it."""
    inbox, entry = _shown(here, run, deal_id)
    blank = Mark(
        subject_id=deal_id,
        name=entry.deal.name,
        company=entry.deal.company,
        simulated=inbox.view.manifest.simulated,
        marked_at=datetime.now(UTC),
    )
    kept = inbox.marks().get(deal_id, blank)
    words = kept.note if plain(note) == plain(shown_note) else note
    store_mark(here.out, blank, None if verdict == "clear" else verdict or kept.verdict, words)
    return go_to(f"/deals/{run}/{deal_id}")
