"""The only module that goes past Prefect's public interface. Everything here changes speed alone.

Each shortcut is taken only on a version of Prefect where it was tested, and has the public way beside it.
INCUBATOR_PLAIN_PREFECT=1 switches all of them off.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Self
from uuid import UUID, uuid4

import prefect
from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State, TaskRun
from prefect.context import FlowRunContext, TagsContext
from prefect.states import Running

TESTED_VERSIONS = ("3.9.8",)
SWITCH = "INCUBATOR_PLAIN_PREFECT"


def are_used() -> bool:
    return prefect.__version__ in TESTED_VERSIONS and not os.environ.get(SWITCH)


@dataclass
class _Shortcuts:
    watched: bool
    endings: ThreadPoolExecutor
    report_task: Callable[..., Any]
    flow_ids: dict[str, UUID] = field(default_factory=dict)
    looking_up: threading.Lock = field(default_factory=threading.Lock)


_shortcuts: ContextVar[_Shortcuts] = ContextVar("shortcuts")


@contextmanager
def shortcuts(*, watched: bool) -> Iterator[None]:
    """For one run, and undone when it ends. A server that nobody can watch hears of no stage or task."""
    if not are_used():
        yield
        return
    with ThreadPoolExecutor(1) as endings, _task_events_through_us() as send, _HeldStarts(send) as starts:
        token = _shortcuts.set(_Shortcuts(watched, endings, starts.report if watched else _send_nothing))
        try:
            yield
        finally:
            _shortcuts.reset(token)


# 1. A subflow that waits for two requests, where a plain call waits for nine and a new HTTP client.


def run_subflow(subflow: Flow[[], State[Any]], name: str) -> State[Any]:
    if not _shortcuts.get(None):
        return subflow(return_state=True)
    engine = _subflow_engine()(flow=subflow)
    engine.name = name
    with engine.start(), engine.run_context():
        engine.call_flow_fn()
    state: State[Any] = engine.state
    return state


@cache
def _subflow_engine() -> Any:
    from prefect.flow_engine import FlowRunEngine
    from prefect.logging.loggers import flow_run_logger

    class Engine(FlowRunEngine[..., Any]):
        """A stage never reattaches to an earlier attempt, so it starts as Running under its final name."""

        name = ""
        # The top flow's heartbeat speaks for the whole process.
        heartbeat_seconds = None

        def create_flow_run(self, client: Any) -> FlowRun:
            parent, ours = FlowRunContext.get(), _shortcuts.get()
            assert parent and parent.flow_run
            if not ours.watched:
                return FlowRun(name=self.name, flow_id=uuid4(), state=Running())
            # Prefect ties a subflow to its parent through a task run.
            link = {"flow_run_id": str(parent.flow_run.id), "name": self.name, "task_key": self.flow.name}
            linked = client.request("POST", "/task_runs/", json=link | {"dynamic_key": uuid4().hex})
            # Ventures open the same stage at the same moment, and one look-up serves them all.
            with ours.looking_up:
                if self.flow.name not in ours.flow_ids:
                    ours.flow_ids[self.flow.name] = client.create_flow_from_name(self.flow.name)
            run = {
                "flow_id": str(ours.flow_ids[self.flow.name]),
                "name": self.name,
                "idempotency_key": uuid4().hex,
                "tags": sorted(TagsContext.get().current_tags),
                "parent_task_run_id": linked.json()["id"],
                "state": {"type": "RUNNING", "name": "Running"},
            }
            return FlowRun.model_validate(client.request("POST", "/flow_runs/", json=run).json())

        def begin_run(self) -> State[Any]:
            return self.state

        def set_state(self, state: State[Any], force: bool = False) -> State[Any]:
            """The next stage does not wait for the server to hear of this one's end."""
            assert self.flow_run
            self.flow_run.state = state
            if (ours := _shortcuts.get()).watched:
                ours.endings.submit(self.client.set_flow_run_state, self.flow_run.id, state, force)
            return state

        @contextmanager
        def setup_run_context(self, client: Any = None) -> Iterator[None]:
            """Prefect's own reads the new run back, and prepares for leases that no stage has."""
            parent = FlowRunContext.get()
            assert parent and self.flow_run
            self.logger = flow_run_logger(self.flow_run, self.flow)  # type: ignore[assignment]
            with self.flow.task_runner.duplicate() as runner:
                own: dict[str, Any] = {
                    "flow": self.flow,
                    "flow_run": self.flow_run,
                    "parameters": {},
                    "persist_result": False,
                }
                with FlowRunContext(
                    task_runner=runner, client=parent.client, result_store=parent.result_store, **own
                ):
                    yield

    return Engine


# 2. One event for a quick task, where Prefect sends three. They are most of a server's work.

# A task's start is held back for between one and two of these.
HOLD_SECONDS = 1
_runs_at_work: list[object] = []
_patching = threading.Lock()


@contextmanager
def _task_events_through_us() -> Iterator[Callable[..., Any]]:
    """Yields Prefect's own function, which other flows in this process go on using."""
    from prefect import task_engine
    from prefect.utilities.engine import emit_task_run_state_change_event as send

    def report(task_run: TaskRun, initial_state: Any, validated_state: Any, follows: Any = None) -> Any:
        ours = _shortcuts.get(None)
        return (ours.report_task if ours else send)(task_run, initial_state, validated_state, follows)

    with _patching:
        _runs_at_work.append(report)
        vars(task_engine)[send.__name__] = report
    try:
        yield send
    finally:
        with _patching:
            _runs_at_work.remove(report)
            if not _runs_at_work:
                vars(task_engine)[send.__name__] = send


def _send_nothing(*_: object) -> None:
    pass


class _HeldStarts:
    """Leaves out Pending, and holds Running back: the ending has the start time too."""

    def __init__(self, send: Callable[..., Any]) -> None:
        self._finished = threading.Event()
        self._send = send
        self._held: dict[UUID, Callable[[], Any]] = {}

    def __enter__(self) -> Self:
        threading.Thread(target=self._send_until_finished, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()

    def report(self, task_run: TaskRun, before: State[Any] | None, state: State[Any], follows: Any) -> Any:
        if before is None:
            return None
        if before.is_pending() and state.is_running():
            # The context ties an event to its flow run.
            self._held[task_run.id] = partial(copy_context().run, self._send, task_run, before, state)
            return None
        send_start = self._held.pop(task_run.id, None)
        if send_start and not state.is_completed():
            follows = send_start()
        return self._send(task_run, before, state, follows)

    def _send_until_finished(self) -> None:
        """The server orders a task's states by their times, so a start may arrive after the ending."""
        due: list[UUID] = []
        while not self._finished.wait(HOLD_SECONDS):
            for task_run_id in due:
                if send_start := self._held.pop(task_run_id, None):
                    send_start()
            due = list(self._held)


# 3. The private server's empty database, without the ten seconds of migrations.


async def create_tables() -> bool:
    """False if it is left to the server's own start."""
    if not are_used():
        return False
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                # Prefect's models declare one index twice.
                await connection.execute(CreateIndex(index, if_not_exists=True))
    return True
