"""Ctrl-C and SIGTERM stop a run without losing the calls in flight."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from incubator.runtime.run import Run

EXIT_PARTIAL = 3
# A launcher such as `uv run` and the terminal may both pass on one key press.
SAME_PRESS_SECONDS = 0.5
_REASONS = {signal.SIGINT: "The run was interrupted.", signal.SIGTERM: "The run was told to stop (SIGTERM)."}


@contextmanager
def stop_on_signals(run: Run) -> Iterator[None]:
    """The first signal lets calls in flight finish. A second Ctrl-C gives them up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    first_at: float | None = None

    def handle(number: int, _: FrameType | None) -> None:
        nonlocal first_at
        if first_at is None:
            first_at, run.signalled = time.monotonic(), signal.Signals(number)
            # The main thread may hold the gate's lock at this instant.
            threading.Thread(target=_stop, args=(run, run.signalled), daemon=True).start()
        elif number == signal.SIGINT and time.monotonic() - first_at > SAME_PRESS_SECONDS:
            show_cursor = "\x1b[?25h" if os.isatty(2) else ""
            os.write(2, f"{show_cursor}\nTo finish: {run.resume_command}\n".encode())
            os._exit(EXIT_PARTIAL)

    previous = {number: signal.signal(number, handle) for number in _REASONS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _stop(run: Run, number: signal.Signals) -> None:
    run.gate.stop(_REASONS[number])
    if number == signal.SIGINT:
        run.events.notice("Waiting for the calls in flight, which are paid for. Ctrl-C again gives them up.")
