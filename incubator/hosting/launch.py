"""Runs a top flow in this process, as a guest: the program around it keeps its logs and its Prefect."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, reduce
from typing import Any, TypeVar

import httpx
from prefect import Flow
from prefect.client.schemas.objects import State
from prefect.context import SettingsContext, get_settings_context
from prefect.events.worker import EventsWorker
from prefect.exceptions import TerminationSignal
from prefect.settings import get_current_settings
from pydantic import BaseModel

from incubator.calls.events import Events
from incubator.config.options import options_of
from incubator.config.resolve import Setup
from incubator.errors import ConfigError
from incubator.hosting.locate import Server
from incubator.hosting.stages import server_failure
from incubator.hosting.top_flow import Launch, launched_here
from incubator.run.run import Run

M = TypeVar("M", bound=BaseModel)

_quieted: ContextVar[object] = ContextVar("quieted", default=None)


def run_here(
    flow: Flow[..., State[Any]], setup: Setup, events: Events, server: Server, *, verbose: bool
) -> Run:
    launch, options = Launch(setup, events, watched=server.has_ui), setup.options
    shown = {each.name for each in options_of(options)} & flow.parameters.properties.keys()
    given = {name: value for name in shown if (value := getattr(options, name)) is not None}
    # A resumed run has none of them.
    given = dict.fromkeys(flow.parameters.required, "") | given
    host_url = get_current_settings().api.url
    with ExitStack() as stack:
        if changes := server.client_settings():
            # Not `temporary_settings`, which reads `.env` and every other source of settings again.
            settings = reduce(_changed, changes.items(), get_current_settings())
            stack.enter_context(SettingsContext(profile=get_settings_context().profile, settings=settings))
        if server.api_url not in (None, host_url):
            # Prefect keeps one connection for events, to whichever server it met first.
            EventsWorker.drain_all()
            stack.callback(EventsWorker.drain_all)
        if not verbose:
            stack.enter_context(_quiet_logs())
        stack.callback(launched_here.reset, launched_here.set(launch))
        try:
            state = _named_by_folder(flow)(return_state=True, **given)
            if not (launch.refusal or launch.reported):
                # A bug: the state holds its exception.
                state.result()
        except httpx.HTTPError as error:
            if not launch.run:
                raise ConfigError(f"{server_failure(error)} Put that right, and start again.") from None
        except TerminationSignal:
            # It came just as the flow began or ended.
            if not launch.run:
                raise KeyboardInterrupt from None
    if launch.refusal:
        raise launch.refusal
    assert launch.run
    return launch.run


def _changed(settings: M, change: tuple[str, object]) -> M:
    name, _, below = change[0].partition(".")
    value = _changed(getattr(settings, name), (below, change[1])) if below else change[1]
    return settings.model_copy(update={name: value})


@cache
def _named_by_folder(flow: Flow[..., State[Any]]) -> Flow[..., State[Any]]:
    """The options are checked already, and are passed only for the UI to show."""

    def folder_name() -> str:
        launch = launched_here.get()
        assert launch
        return launch.setup.folder.name

    return flow.with_options(flow_run_name=folder_name, validate_parameters=False)


@contextmanager
def _quiet_logs() -> Iterator[None]:
    """Prefect's lines would bury the progress events. Only those of this run are held back."""
    this_run = object()

    def is_for_the_console(record: logging.LogRecord) -> bool:
        return _quieted.get() is not this_run or not record.name.startswith("prefect")

    def is_for_the_ui(record: logging.LogRecord) -> bool:
        return _quieted.get() is not this_run or record.levelno >= logging.WARNING

    filtered: list[tuple[logging.Filterer, Any]] = [(logging.getLogger("prefect.task_runs"), is_for_the_ui)]
    filtered += [(handler, is_for_the_console) for handler in logging.getLogger().handlers]
    token = _quieted.set(this_run)
    for place, rule in filtered:
        place.addFilter(rule)
    try:
        yield
    finally:
        _quieted.reset(token)
        for place, rule in filtered:
            place.removeFilter(rule)
