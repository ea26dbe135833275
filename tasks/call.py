"""The Prefect task that every model call and search runs as, and the `.map()` that fans them out."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from prefect import Task, task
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
# Two batches are with Prefect at a time, which bounds memory and the time to stop.
BATCH = 250


class AttemptFailed(Exception):
    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def _wait_to_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    """Waits here, since Prefect's own delay follows no Retry-After and is not ended by a stop."""
    error = state.data
    if not isinstance(error, AttemptFailed) or error.wait is None:
        return False
    attempts = _attempts_here()
    attempts.run.gate.rest(attempts.call.provider, error.wait)
    return True


def _tag(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    """Tags known before a task starts cost a round trip to the server, to look for limits on them."""
    call = _attempts_here().call
    task_run.tags = [f"provider:{call.provider}", *([f"founder:{call.founder}"] if call.founder else [])]


def _free_slot(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> None:
    """Prefect has stored the answer by now, so a kill loses only calls that hold a slot."""
    _attempts_here().slot.close()


def _attempts_here() -> Attempts[Any]:
    context = TaskRunContext.get()
    assert context
    attempts: Attempts[Any] = context.parameters["attempts"]
    return attempts


@task(
    task_run_name="{attempts.call.label}",
    retries=RETRY_CEILING,
    retry_condition_fn=_wait_to_retry,
    persist_result=True,
    result_serializer="json",
    cache_key_fn=lambda _, parameters: f"{parameters['attempts'].call.key}.json",
    refresh_cache=False,
    on_running=[_tag],
    on_completion=[_free_slot],
    on_failure=[_free_slot],
)
def call_model(attempts: Attempts[Any]) -> dict[str, Any]:
    """Makes one attempt. Prefect retries it, and keeps the answer in `calls/`, where a resume finds it."""
    try:
        with attempts.run.stopping_on_error():
            once = attempts.call.once
            answer = once(attempts.attempt) if once else attempts.attempt()
    except CallError as error:
        wait = attempts.wait_before_retry(error)
        why = str(error) if wait is not None else attempts.final_words(error)
        if not isinstance(error, RunStopped):
            attempts.emit("call_failed" if wait is None else "call_retried", why)
        raise AttemptFailed(why, wait) from None
    attempts.emit("call_finished")
    return answer


def one_call(call: Call[R]) -> R | None:
    return next(iter(map_calls([call])), None)


def map_calls(calls: Iterable[Call[R]], *, optional: bool = False) -> list[R]:
    """Runs `call_model.map()` over the calls of one step, and gives their records in the order asked.

    A call that failed gives no record and, unless it is optional, is listed as missing.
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
    return [record for record in records if record is not None]


def _start(run: Run, calls: Sequence[Call[R]]) -> Started[R]:
    wanted = [call for call in calls if not _is_pointless(run, call)]
    futures: Any = []
    if wanted:
        # Under a venture's task, an answer would otherwise be written only when that task ends.
        with transaction(commit_mode=CommitMode.EAGER) as at_once:
            # Once committed, it cannot pass a failed call's rollback on to a host program's transaction.
            at_once.commit()
            attempts = SearchAttempts if wanted[0].provider == WEB_SEARCH else Attempts
            of_step = _named(wanted[0].step, run.folder.path / layout.CALLS)
            futures = of_step.map([attempts(run, call) for call in wanted])
    for call in wanted:
        progress.of_call(run, call)
    by_key = {call.key: future for call, future in zip(wanted, futures, strict=True)}
    return [(call, by_key.get(call.key)) for call in calls]


@lru_cache(maxsize=64)
def _named(step: str, storage: Path) -> Task[..., dict[str, Any]]:
    return call_model.with_options(name=step, result_storage=storage, on_running=[_tag])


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
            Gap(what=what, why=why, step=call.step, provider=call.provider, idea_id=call.idea_id, calls=1)
        )
    return None


def _is_pointless(run: Run, call: Call[R]) -> bool:
    """Saves starting a task only for the gate to turn it away."""
    return run.gate.is_closed(call.provider) and not run.folder.has_answer(call.key)
