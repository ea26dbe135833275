"""The workspace behind its login, with a stand-in for Prefect's API."""

import json
from uuid import uuid4

import httpx
from starlette.applications import Starlette
from starlette.testclient import TestClient

from incubator.hosting.login import Login
from incubator.hosting.served import Served
from incubator.run.estimate import estimate_run
from incubator.web.app import routes
from incubator.web.workspace import Workspace
from tests.support.records import write_run

SERVED = Served(4200, "me:word")


def with_own_ids(run):
    """Invented runs share their ideas' ids, and so would be one venture's history."""
    text = run.model_dump_json()
    for idea in run.ideas:
        text = text.replace(idea.idea_id, f"{idea.idea_id}-{run.folder.name}")
    write_run(run := type(run).model_validate_json(text))
    return run


def state(kind, name=None, message=None):
    return {"type": kind, "name": name or kind.title(), "message": message}


class FakePrefect:
    """Keeps the flow runs that were asked for, and runs none."""

    def __init__(self):
        self.runs, self.artifacts = [], []

    def __call__(self, request):
        body = json.loads(request.content or "{}")
        match request.url.path.strip("/").split("/"):
            case ["deployments", "name", flow, _]:
                return httpx.Response(200, json={"id": flow})
            case ["deployments", flow, "create_flow_run"]:
                same = [run for run in self.runs if run["idempotency_key"] == body["idempotency_key"]]
                return httpx.Response(200, json=same[0] if same else self.add(flow, **body))
            case ["flow_runs", "filter"]:
                return httpx.Response(200, json=self.runs)
            case ["artifacts", "filter"]:
                return httpx.Response(200, json=self.artifacts)
            case ["flow_runs", wanted, *change]:
                for run in (run for run in self.runs if run["id"] == wanted):
                    if change:
                        run["state"] = state(body["state"]["type"])
                    return httpx.Response(200, json=run)
        return httpx.Response(404)

    def add(self, flow, **fields):
        run = {"id": str(uuid4()), "flow": flow, "state": state("SCHEDULED"), "parameters": {}}
        self.runs.append(
            run | {"idempotency_key": None, "expected_start_time": "2027-01-04T09:00:00Z"} | fields
        )
        return self.runs[-1]


def workspace_client(out, **flags):
    """A logged-in browser. `.prefect.runs` has what it started, and `.here` is the Workspace."""
    prefect = FakePrefect()
    api = httpx.Client(base_url="http://prefect", transport=httpx.MockTransport(prefect))
    here = Workspace({"out": str(out), "use_mock": True} | flags, api, estimate_run)
    client = TestClient(Login(Starlette(routes=routes(here)), SERVED), base_url=SERVED.url)
    client.get(SERVED.link, follow_redirects=False)
    client.prefect, client.here = prefect, here
    return client
