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

SERVED = Served(4200, "me:word")


class FakePrefect:
    """Keeps the flow runs that were asked for, and runs none."""

    def __init__(self):
        self.runs = []

    def __call__(self, request):
        body = json.loads(request.content or "{}")
        match request.url.path.strip("/").split("/"):
            case ["deployments", "name", flow, _]:
                return httpx.Response(200, json={"id": flow})
            case ["deployments", flow, "create_flow_run"]:
                same = [run for run in self.runs if run["idempotency_key"] == body["idempotency_key"]]
                return httpx.Response(200, json=same[0] if same else self.add(flow, **body))
        return httpx.Response(404)

    def add(self, flow, **fields):
        state = {"type": "SCHEDULED", "name": "Scheduled", "message": None}
        run = {"id": str(uuid4()), "name": "quiet-otter", "flow": flow, "state": state, "parameters": {}}
        self.runs.append(run | {"idempotency_key": None} | fields)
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
