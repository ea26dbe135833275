"""The ventures of all nights, and what a partner can do with one."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response

from incubator.config.feedback import read_fixed
from incubator.config.options import DevelopOptions
from incubator.deals.marks import store_mark
from incubator.errors import ConfigError
from incubator.ledger.history import VentureHistory, list_ventures
from incubator.ledger.rows import folded
from incubator.report.answers import answers_on, as_topic
from incubator.report.outline import Link
from incubator.report.portfolio.memo import build_memo
from incubator.report.portfolio.numbers import LABELS, outlook, unit_of
from incubator.report.portfolio.view import RunView
from incubator.report.text import shorten
from incubator.schemas.deals import Mark
from incubator.schemas.numbers import Numbers
from incubator.store import layout
from incubator.store.reading import read_run
from incubator.web.starting import Notes, Typed, as_file, offer
from incubator.web.workspace import Here, Workspace, go_to, page

PAGE_ROWS = 100
# The list comes newest first, and ties keep that order.
ORDERS: dict[str, Callable[[VentureHistory], Any]] = {
    "newest": lambda _: 0,
    "score": lambda one: -(one.latest.score or 0),
    "votes": lambda one: -one.latest.investors_in / (one.latest.investors_total or 1),
    "mark": lambda one: ["meet", None, "pass"].index(one.mark.verdict if one.mark else None),
    "title": lambda one: folded(one.latest.title),
}

router = APIRouter()


@router.get("/ventures")
def listing(
    here: Here, q: str = "", order: str = "newest", skip: Annotated[int, Query(ge=0)] = 0
) -> Response:
    words, key = set(folded(q).split()), ORDERS.get(order, ORDERS["newest"])
    with here.ledger() as ledger:
        rows = [
            (one, simulated)
            for simulated in (False, True)
            for one in sorted(list_ventures(ledger, simulated=simulated), key=key)
            if not words or all(map(_searched(one).__contains__, words))
        ]
    shown = {"rows": rows[skip : skip + PAGE_ROWS], "total": len(rows), "skip": skip, "size": PAGE_ROWS}
    return page("ventures.html", q=q, order=order, orders=ORDERS, **shown)


def _searched(one: VentureHistory) -> str:
    mark = f"{one.mark.verdict or ''} {one.mark.note}" if one.mark else ""
    last = one.latest
    return folded(f"{last.title} {last.pitch} {last.founder} {last.idea_id} {mark}")


def _history(here: Workspace, folder: str, idea_id: str) -> VentureHistory:
    """Any of a venture's runs leads to it, so its address lasts through `develop`."""
    with here.ledger() as ledger:
        for simulated in (False, True):
            for one in list_ventures(ledger, simulated=simulated):
                if any(
                    (run.folder, run.idea_id) == (folder, idea_id) for run in (one.latest, *one.other_runs)
                ):
                    return one
    raise HTTPException(404, "There is no such venture.")


class _ServedView(RunView):
    address = ""

    def transcript(self, *call: Any, **more: Any) -> str:
        link = super().transcript(*call, **more)
        return link and f"{self.address}/{link}"


@router.get("/ventures/{folder}/{idea_id}")
def venture(here: Here, folder: str, idea_id: str, request: Request) -> Response:
    history = _history(here, folder, idea_id)
    latest, reports = history.latest, here.reports
    view = _ServedView(read_run(here.out / latest.folder))
    view.address = f"{reports}/{quote(latest.folder)}"
    entrant = view.finalists[latest.idea_id]
    files = {"Workbook": layout.workbook, "Deck": layout.deck, "Short memo, to send": layout.sheet}
    links = [Link(label, path(latest.name)) for label, path in files.items()]
    numbers = entrant.plan and entrant.plan.numbers
    return page(
        "venture.html",
        history=history,
        view=view,
        entrant=entrant,
        memo=build_memo(view, entrant),
        reports=reports,
        files=[link for link in links if (view.record.folder / link.path).exists()],
        answers=map(as_topic, answers_on(here.out, latest.idea_id, simulated=view.manifest.simulated)),
        trial=numbers and _trial(numbers, request.query_params),
    )


def _trial(numbers: Numbers, typed: Mapping[str, str]) -> dict[str, object]:
    """The sums with what was typed over the plan's assumptions, which is read as `--set` is."""
    stated = {
        name: f"{100 * value:.10g}%" if unit_of(numbers, name) == "share" else f"{value:,.15g}"
        for name, value in numbers.values().items()
    }
    boxes = {name: typed.get(name, "").strip() or value for name, value in stated.items()}
    changes = [f"{name}={value}" for name, value in boxes.items() if value != stated[name]]
    shown: dict[str, object] = {"labels": LABELS, "stated": stated, "boxes": boxes}
    try:
        fixed = read_fixed(DevelopOptions(set=changes))
    except ConfigError as error:
        return shown | {"problem": str(error).removeprefix("--set: ").replace("_", " ")}
    tried = {name: {"basis": "Tried.", "value": value} for name, value in fixed.items()}
    shown |= {"changes": changes, "query": urlencode({"fix": changes}, doseq=True)}
    return shown | {"outlook": outlook(Numbers(**numbers.model_dump() | tried))}


@router.post("/ventures/{folder}/{idea_id}/mark")
def mark(
    here: Here,
    folder: str,
    idea_id: str,
    verdict: Annotated[Literal["meet", "pass", "clear"] | None, Form()] = None,
    note: Typed = "",
) -> Response:
    run = read_run(path) if (path := here.folder(folder)) else None
    ideas = (one.idea for one in (run.ventures if run else []) if one.idea)
    # A user's own row is confidential, and a mark on an idea goes to every founder.
    if not (
        run and (idea := next((one for one in ideas if one.idea_id == idea_id and not one.source), None))
    ):
        raise HTTPException(404, "There is no such venture to mark.")
    about = {"subject_id": idea_id, "name": idea.title, "idea": idea.summary}
    blank = Mark(**about, simulated=run.manifest.simulated, marked_at=datetime.now(UTC))
    store_mark(here.out, blank, *((None, "") if verdict == "clear" else (verdict, note)))
    return go_to(f"/ventures/{quote(folder)}/{quote(idea_id)}#mark")


@router.post("/ventures/{folder}/{idea_id}/develop")
def develop(
    here: Here,
    folder: str,
    idea_id: str,
    notes: Notes,
    fix: Annotated[list[str], Query(default_factory=list)],
    feedback: Typed = "",
) -> Response:
    history = _history(here, folder, idea_id)
    # A run that was cut short is later than the last one scored, and holds what the studio told it.
    last = max([history.latest, *history.other_runs], key=lambda run: run.started_at)
    told = {"feedback": as_file(here, "feedback.md", feedback), "notes": notes, "set": fix}
    if not any(told.values()):
        raise ConfigError("Type feedback or a result, add notes, or fix a number. Then it can be developed.")
    title = f"Develop “{shorten(last.title, 100)}”"
    return offer(
        here, title, DevelopOptions, run_dir=str(here.out / last.folder), venture=last.idea_id, **told
    )
