"""The way to every paid action: its price is shown, and then one flow run is started."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Response

from incubator.config.options import Common, Options, options_of
from incubator.run.estimate import Estimate
from incubator.store.files import write_whole
from incubator.web.workspace import Here, Workspace, go_to, page

MOST_OFFERS = 200

router = APIRouter()
Typed = Annotated[str, Form()]
Budget = Annotated[float | None, Form(gt=0, allow_inf_nan=False)]


@dataclass(frozen=True)
class Offer:
    title: str
    flow: str
    parameters: dict[str, Any]
    estimate: Estimate


def start_once(here: Workspace, flow: str, parameters: dict[str, Any], token: str) -> str:
    """The id of the flow run. Prefect makes one for a token, however often it is asked."""
    deployment = here.prefect(f"/deployments/name/{flow}/on-demand")
    body = {"parameters": parameters, "idempotency_key": token}
    return str(here.prefect(f"/deployments/{deployment['id']}/create_flow_run", body)["id"])


def offer(here: Workspace, title: str, form: type[Common], **given: Any) -> Response:
    """Leads to the page with the seats, the likely cost and Start. What is `given` stays on the server."""
    known = {each.name for each in options_of(form)}
    parameters = {name: value for name, value in here.flags.items() if name in known}
    parameters |= {name: value for name, value in given.items() if value not in (None, "", [])}
    flow = "incubator" if form.kind == "run" else f"incubator-{form.kind}"
    token = secrets.token_urlsafe(16)
    here.offers[token] = Offer(title, flow, parameters, here.estimate(form(**parameters)))
    for old in list(here.offers)[:-MOST_OFFERS]:
        here.offers.pop(old, None)
    return go_to(f"/start/{token}")


def as_file(here: Workspace, name: str, text: str) -> str | None:
    """An option that takes a file or text would read a typed path, so what is typed goes into a file."""
    if not text.strip():
        return None
    content = text.replace("\r\n", "\n").encode(errors="replace")
    path = here.out / "typed" / hashlib.sha256(content).hexdigest()[:16] / name
    write_whole(path, content)
    return str(path)


@router.get("/start")
def form() -> Response:
    return page("start.html")


@router.post("/start")
def price(
    here: Here, brief: Typed = "", sector: Typed = "", notes: Typed = "", budget: Budget = None
) -> Response:
    files = {"brief": as_file(here, "brief.md", brief), "notes": as_files(here, notes)}
    return offer(here, "A run of new ventures", Options, sector_focus=sector.strip(), budget=budget, **files)


def as_files(here: Workspace, notes: str) -> list[str]:
    return list(filter(None, [as_file(here, "notes.md", notes)]))


@router.get("/start/{token}")
def confirm(here: Here, token: str) -> Response:
    return page("offer.html", offer=_offered(here, token))


@router.post("/start/{token}")
def start(here: Here, token: str, budget: Budget = None) -> Response:
    offered = _offered(here, token)
    parameters = offered.parameters | ({"budget": budget} if budget else {})
    return go_to(f"/runs/{start_once(here, offered.flow, parameters, token)}")


def _offered(here: Workspace, token: str) -> Offer:
    if token not in here.offers:
        raise HTTPException(404, "This form has expired. Runs shows whether it was started.")
    offered: Offer = here.offers[token]
    return offered
