"""Ctrl-C, SIGTERM and a closed terminal stop a run without losing the calls in flight."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING

from incubator.errors import EXIT_PARTIAL

if TYPE_CHECKING:
    from incubator.run.run import Run

# A launcher such as `uv run` and the terminal may both pass on one key press.
SAME_PRESS_SECONDS = 0.5
STOP_SIGNALS = {
    signal.SIGINT: "The run was interrupted.",
    signal.SIGTERM: "The run was told to stop (SIGTERM).",
}
if sys.platform == "win32":
    # Also how a Prefect worker cancels a run there.
    STOP_SIGNALS[signal.SIGBREAK] = "The run was told to stop (Ctrl-Break, or its window was closed)."
elif signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
    # `nohup` ignores it, so that the run goes on.
    STOP_SIGNALS[signal.SIGHUP] = "The run's terminal was closed."
_CLOSE_EVENT = 2


class _Interrupted(KeyboardInterrupt):
    """A plain one that passes through `exec`, as imports often do, makes Python exit by the signal."""


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """For the command line: until a run takes the signals over, they raise KeyboardInterrupt."""
    with handled_by(_interrupt), _hearing_the_window_close():
        yield


@contextmanager
def _hearing_the_window_close() -> Iterator[None]:
    """Windows ends the process when this handler returns, or after five seconds: time for a report alone."""
    if sys.platform == "win32":
        import ctypes

        def on_event(event: int) -> bool:
            if event == _CLOSE_EVENT:
                for seconds in (1, 4):
                    signal.raise_signal(signal.SIGBREAK)
                    time.sleep(seconds)
            return False

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(on_event)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield


@contextmanager
def stop_on_signals(run: "Run") -> Iterator[None]:
    """The first signal lets calls in flight finish, the second gives them up, the third ends the process."""

    def handle(number: int, _: FrameType | None) -> None:
        now = time.monotonic()
        # The system and the shell each report a closed terminal, and nobody is there to be impatient.
        is_hangup = signal.Signals(number).name == "SIGHUP"
        if run.signalled_at and (is_hangup or now - run.signalled_at[-1] < SAME_PRESS_SECONDS):
            return
        run.signalled_at.append(now)
        run.signalled = run.signalled or signal.Signals(number)
        if len(run.signalled_at) > 2:
            show_cursor = "\x1b[?25h" if os.isatty(2) else ""
            resume = run.manifest.resume_command(run.folder.path)
            os.write(2, f"{show_cursor}\nTo finish: {resume}\n".encode(errors="replace"))
            os._exit(EXIT_PARTIAL)
        # The main thread may hold the gate's lock at this instant.
        threading.Thread(target=_stop, args=(run, run.signalled, len(run.signalled_at)), daemon=True).start()

    with handled_by(handle):
        yield


@contextmanager
def handled_by(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = {number: signal.signal(number, handler) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        # Once its run is over a command is on its way out, and a signal could only spoil its exit code.
        exiting = signal.getsignal(signal.SIGINT) is signal.SIG_IGN or previous[signal.SIGINT] is _interrupt
        for number, before in previous.items():
            signal.signal(number, signal.SIG_IGN if exiting else before)


def _interrupt(*_: object) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise _Interrupted


def _stop(run: "Run", number: signal.Signals, presses: int) -> None:
    run.gate.stop(STOP_SIGNALS[number])
    if presses > 1 or not run.prepared:
        run.seats.close()
    elif number == signal.SIGINT and run.gate.in_flight:
        run.events.notice("Waiting for the calls in flight, which are paid for. Ctrl-C again gives them up.")
