"""Makes a stage a Prefect subflow, and has Prefect show unfinished work as unfinished."""

import inspect
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import Flow, allow_failure, flow, tags
from prefect.client.schemas.objects import State
from prefect.context import TagsContext
from prefect.exceptions import Pause
from prefect.futures import PrefectFuture
from prefect.states import Completed, Failed

from incubator.calls.context import gaps_within
from incubator.hosting.watching import PAUSED
from incubator.report.text import plain
from incubator.run.run import current_run
from incubator.schemas.run import Gap
from incubator.schemas.ventures import Build
from incubator.tasks.runner import ProviderLanes

P = ParamSpec("P")
R = TypeVar("R")

SIGNAL_CHECK_SECONDS = 0.05


@dataclass
class _StageCall:
    """One call of a stage. Prefect would store the arguments on its server, so they stay here."""

    name: str
    tags: list[str]
    work: Callable[[], Any]
    result: list[Any] = field(default_factory=list)


_stage_call: ContextVar[_StageCall] = ContextVar("stage_call")


def subflow(run_name: str, tag: str = "") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Runs the function as a Prefect subflow, or directly on a private server, where nobody can watch.

    Name and tag may use its arguments. It gives what it has even when calls failed, and its flow run
    then ends as Unfinished.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        as_flow: Flow[[], State[Any]] = flow(
            name=f"incubator-{run_name.rpartition(' ')[2]}",
            description=function.__doc__,
            flow_run_name=lambda: _stage_call.get().name,
            task_runner=ProviderLanes(),
            validate_parameters=False,
            persist_result=False,
            retries=0,
        )(_do_work)

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            work = partial(function, *args, **kwargs)
            if current_run.get().watched:
                named = signature.bind(*args, **kwargs).arguments
                asked = _StageCall(run_name.format(**named), [tag.format(**named)] if tag else [], work)
                work = partial(_run_subflow, as_flow, asked)
            return _off_the_main_thread(work)

        return call

    return decorate


def _run_subflow(as_flow: Flow[[], State[Any]], asked: _StageCall) -> Any:
    run, token = current_run.get(), _stage_call.set(asked)
    try:
        if not run.lost_server:
            with tags(*asked.tags):
                state = as_flow(return_state=True)
            if not asked.result:
                # A bug: the state holds its exception.
                state.result()
    except httpx.HTTPError as error:
        run.lost_server = True
        run.gate.stop(server_failure(error))
    finally:
        _stage_call.reset(token)
    # Without the server, the stage still gathers the answers that are saved.
    return asked.result[0] if asked.result else asked.work()


def _do_work() -> State[Any]:
    asked = _stage_call.get()
    # Each task that inherited the stage's tag would ask the server for limits on it.
    with gaps_within() as gaps, TagsContext(current_tags=set()), _stopping_on_error():
        asked.result.append(asked.work())
    if not gaps and isinstance(built := asked.result[0], Build) and not built.final_plan:
        # A stop in the last round leaves no call out, and the plan is still not passed on.
        gaps.append(Gap(what="the final plan", why=current_run.get().gate.stop_reason or ""))
    return _unfinished(gaps) if gaps else Completed()


def _off_the_main_thread(work: Callable[[], R]) -> R:
    """Works aside: on the main thread a subflow would take our SIGTERM handler, and a wait hide Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        with _stopping_on_error():
            return work()
    with ThreadPoolExecutor(1) as aside, _stopping_on_error():
        working = aside.submit(copy_context().run, work)
        while wait([working], SIGNAL_CHECK_SECONDS).not_done:
            pass
        return working.result()


@contextmanager
def _stopping_on_error() -> Iterator[None]:
    run = current_run.get()
    with run.stopping_on_error():
        try:
            yield
        except Pause:
            run.gate.stop(PAUSED)
            raise


def server_failure(error: httpx.HTTPError) -> str:
    """Says how the server failed. The error's own text may hold its address and password."""
    failed = isinstance(error, httpx.HTTPStatusError) and f"answered HTTP {error.response.status_code}"
    return f"The Prefect server {failed or 'stopped answering'}."


class _PartlyDone(Exception):
    """Carries a task's result in a failed state, which may hold only an exception."""


def shows_missing_work(function: Callable[P, R]) -> Callable[P, R]:
    """Ends a task as Unfinished if calls failed in it. `finished` and `when_finished` pass its result on."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with gaps_within() as gaps:
            result = function(*map(_result, args), **kwargs)
        return _unfinished(gaps, _PartlyDone(result)) if gaps else result

    return call


def when_finished(futures: Iterable[PrefectFuture[R]]) -> list[Any]:
    """To map a task over, so that each run starts when its own input has ended, whole or not."""
    return [allow_failure(future) for future in futures]


def finished(futures: Iterable[PrefectFuture[R]]) -> list[R]:
    """What each task gave, whole or not. A bug in one is raised once all have ended."""
    results = _off_the_main_thread(lambda: [future.result(raise_on_failure=False) for future in futures])
    return [_result(result) for result in results]


def _result(given: Any) -> Any:
    if isinstance(given, _PartlyDone):
        return given.args[0]
    if isinstance(given, BaseException):
        raise given
    return given


def _unfinished(gaps: list[Gap], data: Exception | None = None) -> State[Any]:
    more = f" ({len(gaps) - 1:,} more are missing.)" if len(gaps) > 1 else ""
    return Failed(
        name="Unfinished", message=plain(f"Missing: {gaps[0].what}. {gaps[0].why}{more}"), data=data
    )
