"""Tells a provider that is down from one call that is unlucky."""

import threading
import time

CALLS_THAT_MAKE_AN_OUTAGE = 3


class Outage:
    """One provider's failures since its last reply."""

    def __init__(self) -> None:
        self._calls: set[str] = set()
        self._since = 0.0
        self._lock = threading.Lock()

    def failed(self, call: str) -> float | None:
        """How many seconds the outage has lasted. None while too few calls have failed to call it one."""
        with self._lock:
            now = time.monotonic()
            self._since = self._since if self._calls else now
            self._calls.add(call)
            return now - self._since if len(self._calls) >= CALLS_THAT_MAKE_AN_OUTAGE else None

    def end(self) -> None:
        with self._lock:
            self._calls.clear()
