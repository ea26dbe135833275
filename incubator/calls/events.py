"""Progress events, delivered one at a time."""

import logging
import threading
from collections.abc import Callable

from incubator.schemas.run import ProgressEvent

Listener = Callable[[ProgressEvent], object]


class Events:
    def __init__(self, listener: Listener | None = None) -> None:
        self._listeners = [listener] if listener else []
        self._lock = threading.RLock()
        self._broken: list[Listener] = []
        self.latest_progress: dict[str, ProgressEvent] = {}
        """By venture."""

    def listen(self, listener: Listener) -> None:
        with self._lock:
            self._listeners.append(listener)

    def emit(self, event: ProgressEvent) -> None:
        with self._lock:
            if event.type == "venture_progress":
                self.latest_progress[event.data["venture"]] = event
            for listener in self._listeners:
                try:
                    listener(event)
                except Exception:
                    # A broken callback or a closed terminal must not cost paid work.
                    if listener not in self._broken:
                        self._broken.append(listener)
                        logging.getLogger("incubator").exception("A progress callback failed.")

    def notice(self, message: str) -> None:
        self.emit(ProgressEvent(type="notice", stage="setup", message=message))
