"""Tells the Prefect server of a run's tasks in fewer events: they are most of the server's work.

Prefect sends three for each task: Pending, Running and the ending. Here Pending, which lasts a millisecond,
is left out. Running is held back, and a task that completes meanwhile sends its ending alone, which has
the start time too.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any
from uuid import UUID

from prefect import task_engine
from prefect.client.schemas.objects import State, TaskRun
from prefect.events import Event
from prefect.utilities.engine import emit_task_run_state_change_event as send

# A start is held for between one and two of these.
HOLD_SECONDS = 1

Reporter = Callable[[TaskRun, State[Any] | None, State[Any], Event | None], Event | None]

_reporter: ContextVar[Reporter] = ContextVar("reporter")


@contextmanager
def report_tasks(*, watched: bool) -> Iterator[None]:
    vars(task_engine)["emit_task_run_state_change_event"] = _report
    starts = _HeldStarts()
    token = _reporter.set(starts.report if watched else lambda *_: None)
    threading.Thread(target=starts.send_until_finished, daemon=True).start()
    try:
        yield
    finally:
        starts.finished.set()
        _reporter.reset(token)


def _report(
    task_run: TaskRun,
    initial_state: State[Any] | None,
    validated_state: State[Any],
    follows: Event | None = None,
) -> Event | None:
    """Other flows in this process keep Prefect's own way."""
    return _reporter.get(send)(task_run, initial_state, validated_state, follows)


class _HeldStarts:
    def __init__(self) -> None:
        self.finished = threading.Event()
        self._held: dict[UUID, Callable[[], Event | None]] = {}

    def report(
        self, task_run: TaskRun, before: State[Any] | None, state: State[Any], follows: Event | None
    ) -> Event | None:
        if before is None:
            return None
        if before.is_pending() and state.is_running():
            # The context ties an event to its flow run.
            self._held[task_run.id] = partial(copy_context().run, send, task_run, before, state)
            return None
        send_start = self._held.pop(task_run.id, None)
        if send_start and not state.is_completed():
            follows = send_start()
        return send(task_run, before, state, follows)

    def send_until_finished(self) -> None:
        """The server orders a task's states by their times, so a start may arrive after the ending."""
        due: list[UUID] = []
        while not self.finished.wait(HOLD_SECONDS):
            for task_run_id in due:
                if send_start := self._held.pop(task_run_id, None):
                    send_start()
            due = list(self._held)
