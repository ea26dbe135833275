"""The Python functions, and the path from options to a finished run that the command line shares."""

import inspect
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from incubator.config.options import (
    AskOptions,
    BacktestOptions,
    Common,
    DevelopOptions,
    Options,
    ScreenOptions,
    signed,
)
from incubator.errors import ConfigError
from incubator.schemas.kinds import Kind

if TYPE_CHECKING:
    from prefect import Flow

    from incubator.run.run import Run

P = ParamSpec("P")
T = TypeVar("T")


def _with_keywords_of(kind: Callable[P, T]) -> Callable[[Callable[[T], Path]], Callable[P, Path]]:
    """The function is called with the fields of `kind` as its keywords, and gets them as one object."""

    def decorate(function: Callable[[T], Path]) -> Callable[P, Path]:
        def call(*args: P.args, **keywords: P.kwargs) -> Path:
            return function(kind(*args, **keywords))

        signed(call, function, inspect.signature(kind).parameters.values())
        return call

    return decorate


@_with_keywords_of(Options)
def run_pipeline(options: Options) -> Path:
    """Runs the incubator and returns the run's folder, whose `run.json` says how the run ended.

    An argument left at None is taken from the config file. `emit` gets each progress event, one at a
    time, from the run's threads. Bad settings raise a ValueError before any pipeline call.
    """
    return _folder_of(options)


@_with_keywords_of(ScreenOptions)
def screen_deals(options: ScreenOptions) -> Path:
    """Screens real companies and returns the run's folder. In all else it is like `run_pipeline`."""
    return _folder_of(options)


@_with_keywords_of(BacktestOptions)
def backtest(options: BacktestOptions) -> Path:
    """Tests the judges on past deals and returns the run's folder. In all else it is like `run_pipeline`."""
    return _folder_of(options)


@_with_keywords_of(DevelopOptions)
def develop(options: DevelopOptions) -> Path:
    """Takes a venture on by your feedback and returns the new run's folder, as `run_pipeline` does."""
    return _folder_of(options)


@_with_keywords_of(AskOptions)
def ask(options: AskOptions) -> Path:
    """Asks one question about a venture or a deal, and returns the folder that holds `answer.json`."""
    return _folder_of(options)


def _folder_of(options: Common) -> Path:
    run = execute(options)
    if run.signalled:
        # The run is saved, and the caller's own program is still owed its Ctrl-C.
        signal.raise_signal(run.signalled)
    return run.folder.path


def execute(options: Common, *, verbose: bool = False) -> "Run":
    """Reads the settings, which needs no Prefect, and runs their flow in this process."""
    from incubator.calls.events import Events
    from incubator.hosting.importing import import_prefect
    from incubator.hosting.locate import find_server, wait_for
    from incubator.run.opening import load_libraries, resolve

    setup, events = resolve(options), Events(options.emit)
    server = find_server(events.notice)
    # All this loads while a private server starts.
    import_prefect()
    from incubator.hosting.launch import run_here

    flow = _flow_for(setup.settings.kind)
    load_libraries(setup.settings)
    if problem := wait_for(server):
        raise ConfigError(problem)
    return run_here(flow, setup, events, server, verbose=verbose)


def _flow_for(kind: Kind) -> "Flow[..., Any]":
    from incubator.flows.ask import ask_flow
    from incubator.flows.backtest import backtest_flow
    from incubator.flows.check import check_flow
    from incubator.flows.develop import develop_flow
    from incubator.flows.pipeline import incubator_flow
    from incubator.flows.screen import screen_flow

    flows = {
        "run": incubator_flow,
        "develop": develop_flow,
        "screen": screen_flow,
        "backtest": backtest_flow,
        "check": check_flow,
        "ask": ask_flow,
    }
    return flows[kind]
