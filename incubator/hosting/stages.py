"""Makes a stage a Prefect subflow, and has Prefect show unfinished work as unfinished."""

import inspect
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import Flow, tags
from prefect.client.schemas.objects import State
from prefect.context import TagsContext
from prefect.futures import PrefectFuture
from prefect.states import Completed, Failed

from incubator.calls.context import gaps_within
from incubator.hosting import internals
from incubator.report.text import plain
from incubator.run.run import current_run
from incubator.schemas.run import Gap
from incubator.tasks.runner import ProviderLanes

P = ParamSpec("P")
R = TypeVar("R")


@dataclass
class _Visit:
    """One call of a stage. Prefect would store the arguments on its server, so they stay here."""

    name: str
    work: Callable[[], Any]
    result: list[Any] = field(default_factory=list)


_visit: ContextVar[_Visit] = ContextVar("visit")


def stage(run_name: str, tag: str = "") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Like `@flow`: a subflow with a limited task runner. Name and tag may use its arguments.

    A stage gives what it has even when calls failed. Its flow run then ends as Unfinished.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        subflow: Flow[[], State[Any]] = Flow(
            _do_work,
            name=f"incubator-{run_name.rpartition(' ')[2]}",
            description=function.__doc__,
            flow_run_name=lambda: _visit.get().name,
            task_runner=ProviderLanes(),
            validate_parameters=False,
            persist_result=False,
            retries=0,
        )

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            named = signature.bind(*args, **kwargs).arguments
            visit = _Visit(run_name.format(**named), partial(function, *args, **kwargs))
            result: R = _as_subflow(subflow, visit, [tag.format(**named)] if tag else [])
            return result

        return call

    return decorate


def _as_subflow(subflow: Flow[[], State[Any]], visit: _Visit, own_tags: list[str]) -> Any:
    run, token = current_run.get(), _visit.set(visit)
    try:
        if not run.lost_server:
            with tags(*own_tags):
                state = internals.run_subflow(subflow, visit.name)
            if not visit.result:
                # A bug: the state holds its exception.
                state.result()
    except httpx.HTTPError as error:
        run.lost_server = True
        run.gate.stop(server_failure(error))
    finally:
        _visit.reset(token)
    # Without the server, the stage still gathers the answers that are saved.
    return visit.result[0] if visit.result else visit.work()


def _do_work() -> State[Any]:
    visit, run = _visit.get(), current_run.get()
    # Each task that inherited the stage's tag would ask the server for limits on it.
    with gaps_within() as gaps, TagsContext(current_tags=set()):
        try:
            visit.result.append(visit.work())
        except BaseException as error:
            # Before the task runner waits for its threads, whose calls would go on spending.
            run.cut_short(error)
            raise
    return _unfinished(gaps) if gaps else Completed()


def server_failure(error: httpx.HTTPError) -> str:
    """Without the error's own text, which may hold the server's address and password."""
    failed = isinstance(error, httpx.HTTPStatusError) and f"answered HTTP {error.response.status_code}"
    return f"The Prefect server {failed or 'stopped answering'}."


class _PartlyDone(Exception):
    """Carries a task's result in a failed state, which may hold only an exception."""


def shows_missing_work(function: Callable[P, R]) -> Callable[P, R]:
    """For a task that runs stages. Its result is had through `finished`."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Any:
        with gaps_within() as gaps:
            result = function(*args, **kwargs)
        return _unfinished(gaps, _PartlyDone(result)) if gaps else result

    return call


def finished(futures: Iterable[PrefectFuture[R]]) -> list[R]:
    """What each task gave, whole or not. A bug in one is raised once all have ended."""
    results: list[Any] = [future.result(raise_on_failure=False) for future in futures]
    for result in results:
        if isinstance(result, BaseException) and not isinstance(result, _PartlyDone):
            raise result
    return [result.args[0] if isinstance(result, _PartlyDone) else result for result in results]


def _unfinished(gaps: list[Gap], data: Exception | None = None) -> State[Any]:
    more = f" ({len(gaps) - 1:,} more are missing.)" if len(gaps) > 1 else ""
    return Failed(
        name="Unfinished", message=plain(f"Missing: {gaps[0].what}. {gaps[0].why}{more}"), data=data
    )
