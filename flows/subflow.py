"""Runs a stage as a Prefect subflow, in fewer round trips than a plain call of the flow.

A plain call makes eight requests and a new HTTP client. It creates the run as Pending under a random
name, looks for an earlier attempt, renames it and only then starts it. A stage never reattaches (its
calls are cached instead), so it is created as Running under its final name.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from uuid import UUID, uuid4

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.flow_engine import FlowRunEngine
from prefect.logging.loggers import flow_run_logger

# Ventures open the same stage at the same moment, and one look-up serves them all.
_looking_up = threading.Lock()
LONGEST_YIELD_SECONDS = 1


class _Openings:
    """Calls wait for a stage to open and none for one to close, so a busy server gets the openings first."""

    def __init__(self) -> None:
        self._count = 0
        self._changed = threading.Condition()

    @contextmanager
    def one(self) -> Iterator[None]:
        with self._changed:
            self._count += 1
        try:
            yield
        finally:
            with self._changed:
                self._count -= 1
                self._changed.notify_all()

    def let_pass(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._count, LONGEST_YIELD_SECONDS)


_openings = _Openings()


def run_stage(flow: Flow[..., None], name: str, tags: Sequence[str] = (), **parameters: Any) -> None:
    engine = _StageEngine(flow=flow, parameters=parameters, name=name, tags=tags)
    with engine.start(), engine.run_context():
        engine.call_flow_fn()
    engine.result()


@dataclass
class _StageEngine(FlowRunEngine[..., None]):
    name: str = ""
    tags: Sequence[str] = ()

    @property
    def heartbeat_seconds(self) -> None:
        """The top flow's heartbeat speaks for the whole process."""

    @_openings.one()
    def create_flow_run(self, client: SyncPrefectClient) -> FlowRun:
        context = FlowRunContext.get()
        assert context and context.flow_run
        parent = context.flow_run.id
        with _looking_up:
            flow_id = _flow_id(client, parent, self.flow.name)
        # Prefect ties a subflow to its parent through a task run.
        link = {"flow_run_id": str(parent), "name": self.name, "task_key": self.flow.name}
        link_id = client.request("POST", "/task_runs/", json=link | {"dynamic_key": uuid4().hex}).json()["id"]
        run = {
            "flow_id": str(flow_id),
            "name": self.name,
            "idempotency_key": uuid4().hex,
            "parameters": self.parameters,
            "tags": list(self.tags),
            "parent_task_run_id": link_id,
            "state": {"type": "RUNNING", "name": "Running"},
        }
        return FlowRun.model_validate(client.request("POST", "/flow_runs/", json=run).json())

    @contextmanager
    def setup_run_context(self, client: SyncPrefectClient | None = None) -> Iterator[None]:
        """Prefect's own reads the new run back, and prepares for leases and suspension that no stage has."""
        parent = FlowRunContext.get()
        assert parent and self.flow_run
        self.logger = flow_run_logger(self.flow_run, self.flow)  # type: ignore[assignment]
        with self.flow.task_runner.duplicate() as runner:
            own = {"flow": self.flow, "flow_run": self.flow_run, "parameters": self.parameters}
            shared = {"client": parent.client, "result_store": parent.result_store, "persist_result": False}
            with FlowRunContext(task_runner=runner, **own, **shared):
                yield

    def begin_run(self) -> State[Any]:
        return self.state

    def set_state(self, state: State[Any], force: bool = False) -> State[Any]:
        _openings.let_pass()
        return super().set_state(state, force)


@lru_cache(maxsize=32)
def _flow_id(client: SyncPrefectClient, parent: UUID, name: str) -> UUID:
    """Looked up once per top run, since a user may delete the flow between runs."""
    return client.create_flow_from_name(name)
