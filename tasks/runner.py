"""A task runner with one limited thread pool per provider."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Self

from prefect import Task
from prefect.futures import PrefectConcurrentFuture, PrefectFuture
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from incubator.run.run import current_run

# Threads beyond a provider's cap do Prefect's bookkeeping for the next call while the slots are busy.
SPARE_THREADS = 2


class ProviderLanes(TaskRunner[PrefectConcurrentFuture[Any]]):
    """With one shared pool, calls waiting on a slow provider would take the threads of all the others.

    Tasks that only wait for calls get a lane of their own, so a cap of 1 cannot deadlock.
    """

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._lanes: dict[str | None, ThreadPoolTaskRunner[Any]] = {}
        self._open = ExitStack()
        self._lock = threading.Lock()

    def duplicate(self) -> Self:
        return type(self)()

    def submit(
        self,
        task: Task[..., Any],
        parameters: dict[str, Any],
        wait_for: Iterable[PrefectFuture[Any]] | None = None,
        dependencies: dict[str, set[Any]] | None = None,
    ) -> PrefectConcurrentFuture[Any]:
        attempts = parameters.get("attempts")
        lane = self._lane(attempts.call.provider if attempts else None)
        return lane.submit(task, parameters, wait_for, dependencies)

    def __exit__(self, *exception: Any) -> None:
        self._open.close()
        super().__exit__(*exception)

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()

    def _lane(self, provider: str | None) -> ThreadPoolTaskRunner[Any]:
        with self._lock:
            if provider not in self._lanes:
                run = current_run.get()
                threads = run.gate.cap(provider) + SPARE_THREADS if provider else 2 * len(run.cast.teams) + 1
                self._lanes[provider] = self._open.enter_context(ThreadPoolTaskRunner(max_workers=threads))
            return self._lanes[provider]
