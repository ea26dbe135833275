"""The way to every paid action: its price is shown, and then one flow run is started."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Form, HTTPException, Response, UploadFile

from incubator.config.options import AskOptions, Common, Options, options_of
from incubator.errors import ConfigError
from incubator.intake.decks.packed import safe_name
from incubator.intake.grid import MAX_BYTES
from incubator.report.text import file_name, shorten
from incubator.run.estimate import Estimate
from incubator.store.files import write_whole
from incubator.web.workspace import Here, Workspace, go_to, page

MOST_OFFERS = 200
GIVEN = "given"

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
    # A blank is left out, unless it takes the place of a flag.
    given = {
        name: value for name, value in given.items() if value not in (None, "", []) or name in here.flags
    }
    parameters = {name: value for name, value in (here.flags | given).items() if name in known}
    flow = "incubator" if form.kind == "run" else f"incubator-{form.kind}"
    token = secrets.token_urlsafe(16)
    here.offers[token] = Offer(title, flow, parameters, here.estimate(form(**parameters)))
    for old in list(here.offers)[:-MOST_OFFERS]:
        here.offers.pop(old, None)
    return go_to(f"/start/{token}")


def as_file(here: Workspace, name: str, text: str) -> str | None:
    """An option that takes a file or text would read a typed path, so what is typed goes into a file."""
    return _kept(here, name, text.replace("\r\n", "\n").encode(errors="replace")) if text.strip() else None


def _kept(here: Workspace, name: str, content: bytes) -> str:
    path = here.out / GIVEN / hashlib.sha256(content).hexdigest()[:16] / name
    write_whole(path, content)
    return str(path)


def _notes(
    here: Here, files: Annotated[list[UploadFile], File(default_factory=list)], notes: Typed = ""
) -> list[str]:
    paths = [as_file(here, "notes.md", notes)]
    for file in files:
        if (file.size or 0) > MAX_BYTES["notes"]:
            raise ConfigError(f"{file.filename} is over {MAX_BYTES['notes'] // 10**6} MB. Give a part of it.")
        if file.filename:
            name = safe_name(file_name(file.filename).lstrip(".~"))
            paths.append(_kept(here, name, file.file.read()))
    return list(filter(None, paths))


Notes = Annotated[list[str], Depends(_notes)]


@router.get("/start")
def form() -> Response:
    return page("start.html")


@router.post("/start")
def price(here: Here, notes: Notes, brief: Typed = "", sector: Typed = "", budget: Budget = None) -> Response:
    given = {"brief": as_file(here, "brief.md", brief), "notes": notes, "sector_focus": sector.strip()}
    return offer(here, "A run of new ventures", Options, budget=budget, **given)


@router.post("/ask")
def ask(here: Here, subject: Typed = "", question: Typed = "") -> Response:
    title = f"Ask “{shorten(question, 100)}”"
    return offer(here, title, AskOptions, name_or_id=subject, question=question.strip())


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
