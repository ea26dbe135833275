"""The workspace's routes, which go in front of Prefect's."""

import os
import threading
from functools import partial
from typing import Any

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from incubator.errors import ConfigError, LedgerError
from incubator.hosting.reports import report_route
from incubator.hosting.served import Served
from incubator.ledger.database import VARIABLE
from incubator.web import deals, runs, starting, uploads, ventures
from incubator.web.pricing import ask_for_estimate
from incubator.web.workspace import ROOT, Workspace, go_to, page

PAGES = [ventures, uploads, deals, starting, runs]


def connected(served: Served, flags: dict[str, Any], pricing: tuple[int, str], ledger: str) -> Workspace:
    os.environ[VARIABLE] = ledger
    user, _, password = served.auth.partition(":")
    api = httpx.Client(base_url=served.api_url, auth=(user, password), timeout=60, trust_env=False)
    here = Workspace(flags, api, partial(ask_for_estimate, *pricing))
    threading.Thread(target=deals.keep_ready, args=[here], daemon=True).start()
    return here


def routes(workspace: Workspace) -> list[BaseRoute]:
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    for module in PAGES:
        app.include_router(module.router)
    app.mount("/static", StaticFiles(packages=[("incubator.web", "static")]))
    for failure in (
        ConfigError,
        LedgerError,
        OSError,
        HTTPException,
        RequestValidationError,
        httpx.HTTPError,
    ):
        app.add_exception_handler(failure, _explain)
    front = [Route(path, lambda _: go_to("/ventures")) for path in ("/", ROOT, f"{ROOT}/")]
    return [*front, Mount(ROOT, app), report_route()]


def _explain(_: Request, error: Exception) -> Response:
    status, cause = 400, str(error)
    if isinstance(error, HTTPException):
        status, cause = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        cause = "\n".join(f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
    elif isinstance(error, httpx.HTTPError):
        status, cause = 502, "Prefect did not answer. Runs shows what was started."
    return page("refusal.html", status, cause=cause)
