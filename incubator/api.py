"""The Python functions, and the path from options to a finished run that the command line shares."""

import inspect
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from incubator.config.options import BacktestOptions, Common, DevelopOptions, Options, ScreenOptions
from incubator.config.signatures import signed

if TYPE_CHECKING:
    from incubator.calls.events import Listener
    from incubator.run.run import Run

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class _Listened(Common):
    emit: "Listener | None" = None


@dataclass(frozen=True, kw_only=True)
class _Run(_Listened, Options):
    pass


@dataclass(frozen=True, kw_only=True)
class _Screen(_Listened, ScreenOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class _Backtest(_Listened, BacktestOptions):
    pass


@dataclass(frozen=True, kw_only=True)
class _Develop(_Listened, DevelopOptions):
    pass


def _with_keywords_of(kind: Callable[P, T]) -> Callable[[Callable[[T], Path]], Callable[P, Path]]:
    def decorate(function: Callable[[T], Path]) -> Callable[P, Path]:
        def call(*args: P.args, **keywords: P.kwargs) -> Path:
            return function(kind(*args, **keywords))

        signed(call, function, inspect.signature(kind).parameters.values())
        return call

    return decorate


@_with_keywords_of(_Run)
def run_pipeline(arguments: _Run) -> Path:
    """Runs the incubator and returns the run's folder, whose `run.json` says how the run ended.

    An argument left at None is taken from the config file. `emit` gets each progress event, one at a
    time, from the run's threads. Bad settings raise a ValueError before any pipeline call.
    """
    return _folder_of(arguments)


@_with_keywords_of(_Screen)
def screen_deals(arguments: _Screen) -> Path:
    """Screens real companies and returns the run's folder. In all else it is like `run_pipeline`."""
    return _folder_of(arguments)


@_with_keywords_of(_Backtest)
def backtest(arguments: _Backtest) -> Path:
    """Tests the judges on past deals and returns the run's folder. In all else it is like `run_pipeline`."""
    return _folder_of(arguments)


@_with_keywords_of(_Develop)
def develop(arguments: _Develop) -> Path:
    """Takes a venture on by your feedback and returns the new run's folder, as `run_pipeline` does."""
    return _folder_of(arguments)


def _folder_of(arguments: _Listened) -> Path:
    run = execute(arguments, arguments.emit)
    if run.signalled:
        # The run is saved, and the caller's own program is still owed its Ctrl-C.
        signal.raise_signal(run.signalled)
    return run.folder.path


def execute(options: Common, emit: "Listener | None", *, verbose: bool = False) -> "Run":
    """The run is opened, and Prefect imported, while a private server may still be starting."""
    from incubator.calls.events import Events
    from incubator.hosting.importing import import_prefect
    from incubator.hosting.locate import find_server, wait_for
    from incubator.run.jobs import KINDS
    from incubator.run.opening import open_run, resolve

    setup, events = resolve(options), Events(emit)
    server = find_server(events.notice)
    with open_run(setup, events, probe=not options.skip_preflight) as run:
        if run.signalled:
            return run
        import_prefect()
        from incubator.hosting.launch import launch

        flow = resolve_name(KINDS[run.settings.kind].flow)
        if not run.signalled and (problem := wait_for(server)):
            run.gate.stop(problem)
        elif not run.signalled:
            launch(flow, run, options, server, verbose=verbose)
    return run
