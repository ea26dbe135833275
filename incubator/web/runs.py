"""Runs as they happen: their steps and spend, and the ways to stop one and to finish it."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from html import unescape
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, HTTPException, Response

from incubator.config.options import AskOptions, DevelopOptions, Options, ScreenOptions
from incubator.ledger.history import list_runs
from incubator.money.journal import Journal
from incubator.report.advice import advice
from incubator.report.answers import as_topic
from incubator.report.notices import notices_of
from incubator.report.portfolio.view import RunView
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.questions import Answer
from incubator.store import layout
from incubator.store.folder import folder_of_flow_run, was_killed
from incubator.store.reading import read_manifest, read_records, read_run
from incubator.web.starting import offer
from incubator.web.workspace import Here, Workspace, go_to, page

LISTED = 50
FORMS = {form.kind: form for form in (Options, DevelopOptions, ScreenOptions, AskOptions)}
KINDS = {
    "run": "New ventures",
    "develop": "Developing a venture",
    "screen": "A screen",
    "ask": "A question",
    "backtest": "A back-test",
    "check": "A check of the seats",
}
_ENDED = ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
# A run in one of these may have no folder, and then the ledger does not know it.
_UNRECORDED = ["Scheduled", "Late", "Pending", "Submitting", "Running", "Refused", "Failed", "Crashed"]

router = APIRouter()
FlowRun = dict[str, Any]


@router.get("/runs")
def listing(here: Here) -> Response:
    with here.ledger() as ledger:
        parts = [list_runs(ledger, simulated=each, limit=LISTED, every_kind=True) for each in (False, True)]
    runs = sorted(parts[0] + parts[1], key=lambda run: run.started_at, reverse=True)[:LISTED]
    now = datetime.now(UTC)
    wanted = {
        "deployment_id": {"is_null_": False},
        "state": {"name": {"any_": _UNRECORDED}},
        "expected_start_time": {"after_": (now - timedelta(days=3)).isoformat(), "before_": now.isoformat()},
    }
    query = {"flow_runs": wanted, "deployments": {"name": {"any_": ["on-demand", "nightly"]}}}
    recent = here.prefect("/flow_runs/filter", query | {"sort": "EXPECTED_START_TIME_DESC", "limit": 5})
    others = [run for run in recent if run["state"]["name"] == "Refused" or not _folder_of(here, run)]
    return page("runs.html", kinds=KINDS, runs=runs, others=others, reports=here.reports)


def _find(here: Workspace, name: str) -> tuple[FlowRun | None, Path | None]:
    """By a flow run's id or a folder's name. Prefect knows no run that a command made on its own."""
    if folder := here.folder(name):
        with suppress(HTTPException):
            if flow_run_id := read_manifest(folder).flow_run_id:
                return here.prefect(f"/flow_runs/{flow_run_id}"), folder
        return None, folder
    try:
        flow_run = here.prefect(f"/flow_runs/{UUID(name)}")
    except ValueError:
        raise HTTPException(404, "There is no such run.") from None
    return flow_run, _folder_of(here, flow_run)


def _folder_of(here: Workspace, flow_run: FlowRun) -> Path | None:
    if resumed := flow_run["parameters"].get("resume_dir"):
        folder = here.out / Path(resumed).name
        return folder if (folder / layout.MANIFEST).exists() else None
    return folder_of_flow_run(here.out, flow_run["id"])


@router.get("/runs/{name}")
def watch(here: Here, name: str) -> Response:
    flow_run, folder = _find(here, name)
    stoppable = bool(flow_run and flow_run["state"]["type"] not in _ENDED)
    shown: dict[str, Any] = (
        _so_far(here, folder, stoppable) if folder else {"manifest": None, "working": stoppable}
    )
    if flow_run and stoppable:
        wanted = {"flow_run_id": {"any_": [flow_run["id"]]}, "type": {"any_": ["progress"]}}
        bars = here.prefect("/artifacts/filter", {"artifacts": wanted, "sort": "KEY_ASC"})
        shown["steps"] = [
            (
                bar["key"].removeprefix("progress-"),
                unescape(bar["description"].replace("\\", "")),
                bar["data"],
            )
            for bar in bars
        ]
    return page("run.html", kinds=KINDS, name=name, flow_run=flow_run, stoppable=stoppable, **shown)


def _so_far(here: Workspace, folder: Path, is_flowing: bool) -> dict[str, Any]:
    # Asked first: a run that ends just now is not taken for a killed one.
    killed = not is_flowing and was_killed(folder)
    manifest, charges = read_manifest(folder), Journal(folder / layout.SPEND).read()
    kind, working = manifest.settings.kind, is_flowing or (manifest.status == "running" and not killed)
    asked = read_records(folder / layout.ANSWER, Answer)
    way_on = None if working or kind not in FORMS else advice(manifest, folder)
    return {
        "manifest": manifest,
        "folder": folder.name,
        "working": working,
        "way_on": way_on,
        "notices": [] if working or killed or kind == "ask" else notices_of(manifest, {}, []),
        "report": (folder / layout.REPORT).exists()
        and f"{here.reports}/{quote(folder.name)}/{layout.REPORT}",
        "spent": sum(charge.cost_usd or 0 for charge in charges),
        "unconfirmed": sum(charge.unconfirmed_usd for charge in charges),
        "unpriced": any(charge.cost_usd is None for charge in charges),
        "calls": sum(charge.usable for charge in charges if charge.step != "preflight"),
        "view": RunView(read_run(folder)) if kind in WITH_FOUNDERS else None,
        "asked": asked,
        "answers": map(as_topic, asked),
    }


@router.post("/runs/{name}/stop")
def stop(here: Here, name: str) -> Response:
    flow_run, _ = _find(here, name)
    if flow_run and flow_run["state"]["type"] not in _ENDED:
        here.prefect(f"/flow_runs/{flow_run['id']}/set_state", {"state": {"type": "CANCELLING"}})
    return go_to(f"/runs/{quote(name)}")


@router.post("/runs/{name}/finish")
def finish(here: Here, name: str) -> Response:
    _, folder = _find(here, name)
    if not folder or (manifest := read_manifest(folder)).settings.kind not in FORMS:
        raise HTTPException(404, "There is no such run to finish.")
    way_on = advice(manifest, folder)
    # It goes on as it began, whatever `incubator serve` gives new runs.
    given = {"resume_dir": str(folder), "config": None, "search": False, "budget": way_on and way_on.budget}
    return offer(here, "Finish the run", FORMS[manifest.settings.kind], **given)
