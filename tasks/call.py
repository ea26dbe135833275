"""Each model call or search is a Prefect task. Prefect retries it, and keeps its answer."""

import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from prefect import Task
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import TaskRunContext
from prefect.futures import PrefectConcurrentFuture
from prefect.transactions import CommitMode, transaction

from incubator.calls.attempt import Attempts
from incubator.calls.call import Call
from incubator.calls.searching import SearchAttempts
from incubator.errors import CallError, RunStopped
from incubator.run import progress
from incubator.run.run import Run, current_run
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Gap
from incubator.store import layout

R = TypeVar("R")
Started = list[tuple[Call[R], PrefectConcurrentFuture[Any] | None]]

# `retry_max` and `patience` end the retries, long before this does.
RETRY_CEILING = 100_000
# Nothing can wake a task from Prefect's retry delay. So a long wait is cut up, for a stop to be heard.
LONGEST_SLEEP_SECONDS = 3
# Two batches are with Prefect at a time, which bounds memory and the time to stop.
BATCH = 250


class AttemptFailed(Exception):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def ask(call: Call[R]) -> R | None:
    return ask_all([call])[0]


def answered(calls: Iterable[Call[R]]) -> list[R]:
    return [record for record in ask_all(calls) if record is not None]


def ask_all(calls: Iterable[Call[R]], *, optional: bool = False) -> list[R | None]:
    """Maps the calls of one step, and gives their records in the order asked.

    A call that failed gives None and, unless it is optional, is listed as missing.
    A stopped run goes only as far into a long list as it finds saved answers.
    """
    run, remaining = current_run.get(), iter(calls)
    records: list[R | None] = []
    started = _start(run, list(islice(remaining, BATCH)))
    while started:
        batch = list(islice(remaining, BATCH))
        if run.gate.stop_reason and batch and not any(run.folder.has_answer(call.key) for call in batch):
            what = f"further {batch[0].step.replace('_', ' ')} calls"
            run.record_missing(Gap(what=what, why=run.gate.stop_reason, step=batch[0].step))
            batch = []
        following = _start(run, batch)
        records += [_collect(run, call, future, optional) for call, future in started]
        started = following
    return records


def _start(run: Run, calls: Sequence[Call[R]]) -> Started[R]:
    wanted = [call for call in calls if not _is_pointless(run, call)]
    futures: Any = []
    if wanted:
        # Under a venture's task, an answer would otherwise be written only when that task ends.
        with transaction(commit_mode=CommitMode.EAGER) as at_once:
            # Once committed, it cannot pass a failed call's rollback on to a host program's transaction.
            at_once.commit()
            task = _task(wanted[0].step, run.folder.path / layout.CALLS)
            attempts = SearchAttempts if wanted[0].provider == WEB_SEARCH else Attempts
            futures = task.map([attempts(run, call) for call in wanted])
    for call in wanted:
        progress.of_call(run, call)
    by_key = {call.key: future for call, future in zip(wanted, futures, strict=True)}
    return [(call, by_key.get(call.key)) for call in calls]


def _collect(
    run: Run, call: Call[R], future: PrefectConcurrentFuture[Any] | None, optional: bool
) -> R | None:
    if future is None or (_is_pointless(run, call) and future.wrapped_future.cancel()):
        why = run.gate.retired(call.provider) or run.gate.stop_reason or ""
    else:
        try:
            return call.record(future.result())
        except AttemptFailed as error:
            why = str(error)
    if call.failed and not run.gate.stop_reason:
        return call.failed(why)
    if not optional or run.gate.stop_reason:
        what = f"{call.label} ({call.idea_id})" if call.idea_id else call.label
        run.record_missing(
            Gap(what=what, why=why, step=call.step, provider=call.provider, idea_id=call.idea_id)
        )
    return None


def _is_pointless(run: Run, call: Call[R]) -> bool:
    """Saves starting a task only for the gate to turn it away."""
    return run.gate.is_closed(call.provider) and not run.folder.has_answer(call.key)


def _attempt(attempts: Attempts[Any]) -> dict[str, Any]:
    wait: float | None = attempts.retry_at - time.monotonic()
    if wait and wait > 0 and not attempts.run.gate.is_closed(attempts.call.provider):
        raise AttemptFailed("It is not yet time to try again.", wait)
    try:
        answer = attempts.attempt()
    except CallError as error:
        wait = attempts.wait_before_retry(error)
        attempts.retry_at = time.monotonic() + (wait or 0)
        why = str(error) if wait is not None else attempts.final_words(error)
        if not isinstance(error, RunStopped):
            attempts.emit("call_failed" if wait is None else "call_retried", why)
        raise AttemptFailed(why, wait) from None
    except Exception as bug:
        attempts.run.cut_short(bug)
        raise
    if attempts.call.keep:
        attempts.call.keep(answer)
    attempts.emit("call_finished")
    return answer


def _should_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    error = state.data
    if not isinstance(error, AttemptFailed) or error.wait is None:
        return False
    # The runner gives each call its own copy of the task, so that its delay can follow Retry-After.
    task.retry_delay_seconds = [min(error.wait, LONGEST_SLEEP_SECONDS)] if error.wait else []
    return True


def _tag(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    """Tags known before a task starts cost a round trip to the server, to look for limits on them."""
    if context := TaskRunContext.get():
        call = context.parameters["attempts"].call
        task_run.tags = [f"provider:{call.provider}", *([f"founder:{call.founder}"] if call.founder else [])]


@lru_cache(maxsize=64)
def _task(step: str, storage: Path) -> Task[..., dict[str, Any]]:
    return Task(
        _attempt,
        name=step,
        task_run_name="{attempts.call.label}",
        retries=RETRY_CEILING,
        retry_condition_fn=_should_retry,
        persist_result=True,
        result_storage=storage,
        result_serializer="json",
        cache_key_fn=lambda _, parameters: f"{parameters['attempts'].call.key}.json",
        refresh_cache=False,
        on_running=[_tag],
    )
