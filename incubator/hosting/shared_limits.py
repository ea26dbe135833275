"""Holds each provider's `concurrency` across runs and workers, as Prefect global concurrency limits.

Prefect's own `concurrency()` sleeps for up to 30 seconds between tries, and cannot be told to stop.
"""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from uuid import UUID

from prefect import get_client
from prefect.exceptions import ObjectAlreadyExists, PrefectHTTPStatusError

from incubator.errors import Transient
from incubator.run.run import Run

# The shortest lease that Prefect grants.
LEASE_SECONDS = 60
RENEW_SECONDS = 15
SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.1, 2.0
LONG_WAIT_SECONDS = 600

log = logging.getLogger("incubator")


def share_limits(run: Run) -> None:
    if not run.settings.pipeline.shared_limits:
        return
    caps = {seat.name: seat.concurrency for seat in run.settings.providers if seat.concurrency}
    if run.watched and caps:
        run.shared_slot = _SharedLimits(run, caps).slot
    else:
        lacks = "a Prefect server that the runs share" if caps else "a provider with `concurrency`"
        run.events.notice(f"shared_limits has no effect without {lacks}.")


class _SharedLimits:
    def __init__(self, run: Run, caps: dict[str, int]) -> None:
        self._run = run
        self._client = get_client(sync_client=True)
        # One waiting call per provider asks the server, and the others queue behind it.
        self._asking = {provider: threading.Lock() for provider in caps}
        for provider, cap in caps.items():
            # Another run may create it at the same instant.
            with suppress(ObjectAlreadyExists):
                self._client.upsert_global_concurrency_limit_by_name(_limit_name(provider), cap)

    @contextmanager
    def slot(self, provider: str) -> Iterator[None]:
        lease = self._wait_for_lease(provider) if provider in self._asking else None
        if lease is None:
            yield
            return
        done = threading.Event()
        threading.Thread(target=self._renew, args=(lease, done), daemon=True).start()
        try:
            yield
        finally:
            done.set()
            try:
                self._client.release_concurrency_slots_with_lease(lease)
            except Exception:
                log.debug("A slot was not given back. Its lease will run out.", exc_info=True)

    def _wait_for_lease(self, provider: str) -> UUID | None:
        """None once there is no point in waiting, and the gate will turn the call away."""
        gate = self._run.gate
        with self._asking[provider]:
            since = time.monotonic()
            while not (gate.stop_reason or gate.retired(provider)):
                if lease := self._ask(provider):
                    return lease
                waited = time.monotonic() - since
                if waited > LONG_WAIT_SECONDS:
                    self._run.warn(
                        f"Calls to {provider} waited over {LONG_WAIT_SECONDS // 60} minutes for a slot. "
                        f"If no other run is at work, reset the limit {_limit_name(provider)} in Prefect."
                    )
                # Adds little to any wait, and keeps long waits from loading the server.
                pause = min(max(waited / 5, SHORTEST_POLL_SECONDS), LONGEST_POLL_SECONDS)
                gate.rest(provider, pause * random.uniform(0.75, 1.25))
        return None

    def _ask(self, provider: str) -> UUID | None:
        try:
            granted = self._client.increment_concurrency_slots_with_lease(
                [_limit_name(provider)], 1, "concurrency", LEASE_SECONDS
            )
        except Exception as error:
            if isinstance(error, PrefectHTTPStatusError) and error.response.status_code == HTTPStatus.LOCKED:
                return None
            raise Transient(f"The Prefect server gave no shared slot ({type(error).__name__}).") from None
        return UUID(granted.json()["lease_id"])

    def _renew(self, lease: UUID, done: threading.Event) -> None:
        while not done.wait(RENEW_SECONDS):
            try:
                self._client.renew_concurrency_lease(lease, LEASE_SECONDS)
            except Exception:
                log.debug("A lease was not renewed.", exc_info=True)


def _limit_name(provider: str) -> str:
    return f"incubator:{provider}"
