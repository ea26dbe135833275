"""What every page of the workspace works with, and how it is rendered."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import httpx
from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from incubator.config.options import Common
from incubator.hosting.reports import shared_address
from incubator.ledger import Ledger
from incubator.report.pages import shared_environment
from incubator.run.estimate import Estimate

ROOT = "/workspace"
_HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'self'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
}


@dataclass
class Workspace:
    flags: dict[str, Any]
    """The options that `incubator serve` gives every run."""
    api: httpx.Client
    """For Prefect's REST API."""
    estimate: Callable[[Common], Estimate]
    offers: dict[str, Any] = field(default_factory=dict)
    """What has been priced and may be started, by its form's token."""
    caught_up: bool = False

    @property
    def out(self) -> Path:
        return Path(self.flags["out"])

    @property
    def reports(self) -> str:
        """The address of the output folder."""
        return shared_address(self.out)

    def folder(self, name: str) -> Path | None:
        """A name from a browser is looked for among the runs, and never joined to a path."""
        return next((each for each in self.out.glob("run_*") if each.name == name), None)

    @contextmanager
    def ledger(self) -> Iterator[Ledger]:
        """Runs record themselves, so the folders are gone through only once."""
        with Ledger.open(self.out) as ledger:
            if not self.caught_up:
                ledger.sync(self.out)
                self.caught_up = True
            yield ledger

    def prefect(self, path: str, body: dict[str, Any] | None = None) -> Any:
        response = self.api.get(path) if body is None else self.api.post(path, json=body)
        if response.status_code == 404:
            raise HTTPException(404, "Prefect does not know this, or is still starting.")
        return response.raise_for_status().json()


def _workspace(request: Request) -> Any:
    return request.app.state.workspace


Here = Annotated[Workspace, Depends(_workspace)]


def page(template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(**values), status, _HEADERS)


def go_to(path: str) -> RedirectResponse:
    """The answer to a form, so that a reload sends nothing again."""
    return RedirectResponse(f"{ROOT}{path}", 303)


@cache
def _environment() -> Environment:
    loaders = [PackageLoader("incubator.web"), PackageLoader("incubator.report")]
    return shared_environment().overlay(loader=ChoiceLoader(loaders))
