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
        self._setup: list[ProgressEvent] = []
        self._broken: list[Listener] = []
        self.latest_progress: dict[str, ProgressEvent] = {}
        """By venture."""

    def listen(self, listener: Listener, *, replay: bool = False) -> None:
        """With `replay`, the listener first hears what was said while the run was being set up."""
        with self._lock:
            for event in self._setup if replay else []:
                listener(event)
            self._listeners.append(listener)

    def emit(self, event: ProgressEvent) -> None:
        with self._lock:
            if event.stage == "setup":
                self._setup.append(event)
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
