"""Runs the top flow in this process, for `incubator run` and `run_pipeline`."""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import httpx
from prefect import Flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.events.clients import NullEventsClient
from prefect.events.worker import EventsWorker
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.settings import temporary_settings

from incubator.config.options import Options
from incubator.flows.conduct import conduct
from incubator.flows.stages import server_failure
from incubator.hosting.deployed import this_flow_run
from incubator.hosting.locate import Server
from incubator.hosting.shared_limits import share_limits
from incubator.hosting.watching import log_to_prefect, page_of
from incubator.run.run import Run, current_run
from incubator.tasks.runner import ProviderLanes


class _TopFlow(Flow[..., "State[Any]"]):
    """Shows the options as parameters. Real ones would cost a form's schema and FastAPI's import."""

    options: Options

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in vars(self.options).items() if value is not None}
        return dict(json.loads(json.dumps(given, default=str)))


def _attached() -> State[Any]:
    """The run was opened while the server was starting."""
    run, flow_run = current_run.get(), this_flow_run()
    if run.watched:
        run.events.notice(f"Watch it at {page_of(flow_run)}")
        run.events.listen(partial(log_to_prefect, logger=get_run_logger()), replay=True)
    share_limits(run)
    return conduct(run, flow_run)


def launch(run: Run, options: Options, server: Server, *, verbose: bool) -> None:
    run.watched = server.has_ui
    top = _TopFlow(
        _attached,
        name="incubator",
        flow_run_name=run.folder.path.name,
        task_runner=ProviderLanes(),
        persist_result=False,
    )
    top.options = options
    with ExitStack() as stack:
        stack.enter_context(temporary_settings(server.client_settings()))  # type: ignore[arg-type]
        if not verbose:
            stack.enter_context(_quiet_logs())
        if not server.has_ui:
            stack.enter_context(_no_events())
        try:
            state = top(return_state=True)
        except httpx.HTTPError as error:
            run.gate.stop(server_failure(error))
            return
        except TerminationSignal:
            # It came just as the flow began or ended, and Prefect has passed it on to the run.
            return
    if run.record is None:
        # The flow itself broke. Its exception says how.
        state.result()


@contextmanager
def _quiet_logs() -> Iterator[None]:
    """Progress events say what matters. Prefect's line for every task would bury them."""
    loggers = map(logging.getLogger, (None, "prefect", "prefect.flow_runs", "prefect.task_runs"))
    consoles = {h: h.level for log in loggers for h in log.handlers if isinstance(h, PrefectConsoleHandler)}
    for console in consoles:
        console.setLevel(logging.CRITICAL)
    tasks = logging.getLogger("prefect.task_runs")
    task_level = tasks.level
    tasks.setLevel(logging.WARNING)
    try:
        yield
    finally:
        tasks.setLevel(task_level)
        for console, level in consoles.items():
            console.setLevel(level)


@contextmanager
def _no_events() -> Iterator[None]:
    """Events only feed the UI, and a private server has none."""
    previous = EventsWorker._client_override
    EventsWorker.set_client_override(NullEventsClient)
    try:
        yield
    finally:
        EventsWorker._client_override = previous
