"""What a person does and sees in the Prefect UI, through the same API, and a receiver of digests."""

import time
from contextlib import contextmanager

import httpx

from tests.support.loopback_http import Server
from tests.support.night import wait_until

UNFINISHED = ("SCHEDULED", "PENDING", "RUNNING", "CANCELLING")


def eventually(condition):
    """Asks seldom enough to leave the server its CPU."""
    return wait_until(lambda: condition() or time.sleep(0.7))


class Api:
    def __init__(self, url, auth):
        self.url = url
        self.client = httpx.Client(base_url=url, auth=tuple(auth.split(":")), timeout=120, trust_env=False)

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def deployment(self, name):
        return self.get(f"/deployments/name/{name}")

    def start(self, name, **parameters):
        deployment = self.deployment(name)["id"]
        return self.post(f"/deployments/{deployment}/create_flow_run", parameters=parameters)["id"]

    def run(self, run_id):
        return self.get(f"/flow_runs/{run_id}")

    def runs_of(self, name):
        only = {"deployment_id": {"any_": [self.deployment(name)["id"]]}}
        return self.post("/flow_runs/filter", flow_runs=only, sort="EXPECTED_START_TIME_ASC")

    def subflows(self, run_id):
        return self.post("/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [run_id]}})

    def unfinished_subflows(self, run_id):
        return [run["name"] for run in self.subflows(run_id) if run["state_type"] in UNFINISHED]

    def of_run(self, kind, run_id):
        """Its task_runs, artifacts or logs."""
        return self.post(f"/{kind}/filter", **{kind: {"flow_run_id": {"any_": [run_id]}}})

    def log(self, run_id):
        return "\n".join(line["message"] for line in self.of_run("logs", run_id))

    def set_state(self, run_id, kind, name):
        outcome = self.post(f"/flow_runs/{run_id}/set_state", state={"type": kind, "name": name})
        assert outcome["status"] == "ACCEPT", outcome

    def retry(self, run_id):
        self.set_state(run_id, "SCHEDULED", "AwaitingRetry")

    def cancel(self, run_id):
        self.set_state(run_id, "CANCELLING", "Cancelling")

    def ending(self, run_id):
        """Waits for the state that it ends in. A crash is no ending, since the run is resumed."""

        def ended():
            state = self.run(run_id)["state"]
            return state["type"] not in UNFINISHED and state["name"] != "Crashed" and state

        return eventually(ended)


@contextmanager
def digests():
    """Yields the receiver's host and port, and the (path, title, text) of each post to it."""
    received = []

    def answer(client, path, headers, body):
        received.append((path, body["title"], body["message"]))
        client.respond(200, {}, {})

    server = Server(answer)
    try:
        yield f"127.0.0.1:{server.server_address[1]}", received
    finally:
        server.stop()
