"""Runs the top flow in this process, for `incubator run` and `run_pipeline`."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from prefect.events.clients import NullEventsClient
from prefect.events.worker import EventsWorker
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import PrefectConsoleHandler
from prefect.settings import temporary_settings

from incubator.config.options import Options
from incubator.flows.pipeline import incubator_flow
from incubator.flows.stages import server_failure
from incubator.runtime.run import Run
from incubator.server.locate import Server


def launch(run: Run, options: Options, server: Server, *, verbose: bool) -> None:
    run.watched = server.has_ui
    given = {name: value for name, value in vars(options).items() if value is not None}
    parameters = {name: str(value) if isinstance(value, Path) else value for name, value in given.items()}
    named = incubator_flow.with_options(flow_run_name=run.folder.path.name, validate_parameters=False)
    with ExitStack() as stack:
        stack.enter_context(temporary_settings(server.client_settings()))  # type: ignore[arg-type]
        if not verbose:
            stack.enter_context(_quiet_console())
        if not server.has_ui:
            stack.enter_context(_no_events())
        try:
            state = named(**parameters, return_state=True)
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
def _quiet_console() -> Iterator[None]:
    """Progress events say what matters. Prefect's line for every task would bury them."""
    loggers = map(logging.getLogger, (None, "prefect", "prefect.flow_runs", "prefect.task_runs"))
    consoles = {h: h.level for log in loggers for h in log.handlers if isinstance(h, PrefectConsoleHandler)}
    for console in consoles:
        console.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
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
