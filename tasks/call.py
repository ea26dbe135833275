"""Every model call is a Prefect task. Prefect retries it and keeps its answer in the run's folder."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from prefect import Task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.futures import PrefectConcurrentFuture

from incubator.calls.attempt import Attempts, Call
from incubator.errors import CallError, RunStopped
from incubator.run.run import current_run
from incubator.schemas.run import Gap
from incubator.store import layout
from incubator.tasks.storage import CallStorage

R = TypeVar("R", covariant=True)

# `retry_max` and `patience` end the retries, long before this does.
RETRY_CEILING = 10_000


class AttemptFailed(Exception):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Pending(Generic[R]):
    """A call that has been handed to Prefect."""

    def __init__(self, call: Call[R], future: PrefectConcurrentFuture[Any]) -> None:
        self.call = call
        self._future = future

    def result(self, *, optional: bool = False) -> R | None:
        """The call's record. A call that failed gives None and, unless optional, is listed as missing."""
        run, call = current_run.get(), self.call
        if self._is_pointless() and self._future.wrapped_future.cancel():
            why = run.gate.retired(call.provider) or run.gate.stop_reason
        else:
            try:
                return call.record(self._future.result())
            except AttemptFailed as error:
                why = str(error)
            except Exception as error:
                why = f"Unexpected {type(error).__name__}: {error}"
        what = f"{call.label} ({call.idea_id})" if call.idea_id else call.label
        gap = Gap(what=what, why=why or "", step=call.step, provider=call.provider, idea_id=call.idea_id)
        if not optional or run.gate.stop_reason:
            run.gaps.append(gap)
        return None

    def _is_pointless(self) -> bool:
        """Saves starting thousands of queued tasks only for the gate to turn each away."""
        run = current_run.get()
        closed = run.gate.stop_reason or run.gate.retired(self.call.provider)
        return bool(closed) and not run.folder.has_answer(self.call.key)


def start(calls: Iterable[Call[R]]) -> list[Pending[R]]:
    """Maps calls of one step onto the flow's task runner."""
    run, listed = current_run.get(), list(calls)
    if not listed:
        return []
    task = _task(listed[0].step, run.folder.path / layout.CALLS)
    futures: Any = task.map([Attempts(run, call) for call in listed])
    return [Pending(call, future) for call, future in zip(listed, futures, strict=True)]


def answered(pending: Iterable[Pending[R]]) -> list[R]:
    """In the order asked, whichever finished first."""
    return [record for call in pending if (record := call.result()) is not None]


def ask(call: Call[R]) -> R | None:
    return start([call])[0].result()


def _attempt(exchange: Attempts[Any]) -> dict[str, Any]:
    try:
        answer = exchange.attempt()
    except CallError as error:
        wait = exchange.wait_before_retry(error)
        why = str(error) if wait is not None else exchange.final_words(error)
        if not isinstance(error, RunStopped):
            exchange.emit("call_failed" if wait is None else "call_retried", why)
        raise AttemptFailed(why, wait) from None
    exchange.emit("call_finished")
    return answer


def _should_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    """Waits here, as `retry_delay_seconds` is shared by all runs of a task and cannot follow Retry-After."""
    error, context = state.data, TaskRunContext.get()
    if not isinstance(error, AttemptFailed) or error.wait is None or context is None:
        return False
    exchange = context.parameters["exchange"]
    exchange.run.gate.rest(exchange.call.provider, error.wait)
    return True


def _tag(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    """Tags known before a task starts cost a round trip to the server, to look for limits on them."""
    if context := TaskRunContext.get():
        call = context.parameters["exchange"].call
        task_run.tags = [f"provider:{call.provider}", *([f"founder:{call.founder}"] if call.founder else [])]


@lru_cache(maxsize=64)
def _task(step: str, storage: Path) -> Task[..., dict[str, Any]]:
    task = Task(
        _attempt,
        name=step,
        task_run_name="{exchange.call.label}",
        retries=RETRY_CEILING,
        retry_delay_seconds=0,
        retry_condition_fn=_should_retry,
        persist_result=True,
        result_serializer="json",
        cache_key_fn=lambda _, parameters: f"{parameters['exchange'].call.key}.json",
        refresh_cache=False,
        on_running=[_tag],
    )
    # The constructor takes only storage that is saved on the server.
    task.result_storage = CallStorage(basepath=str(storage))
    return task
