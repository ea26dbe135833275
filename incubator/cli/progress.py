"""Progress on standard error: a live row per venture on a terminal, plain lines anywhere else."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from incubator.calls.events import Listener
from incubator.report.text import counted, money, plain
from incubator.schemas.run import ProgressEvent

_ALWAYS_SAID = {"notice": "", "warning": "Warning: ", "call_failed": "Failed: ", "run_started": "Writing to "}
_SAID_WHEN_VERBOSE = {"call_retried": "Retrying: ", "call_finished": "Answered: "}
# Without a terminal, a long screen would otherwise be silent.
_CALLS_PER_PLAIN_LINE = 100


@contextmanager
def progress_display(verbose: bool) -> Iterator[Listener]:
    prefixes = _ALWAYS_SAID | (_SAID_WHEN_VERBOSE if verbose else {})
    can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
    display = _Live(prefixes) if can_redraw and not verbose else _Lines(prefixes)
    try:
        yield display.show
    finally:
        display.close()


class _Lines:
    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefixes = prefixes
        self._calls = self._retries = 0

    def show(self, event: ProgressEvent) -> None:
        if event.type in self._prefixes:
            self._say(self._prefixes[event.type] + plain(event.message))
        if event.type == "venture_progress":
            self._venture(event)
        elif event.type in ("call_finished", "call_retried"):
            self._calls += event.type == "call_finished"
            self._retries += event.type == "call_retried"
            parts = [f"{counted(self._calls, 'call')} answered"]
            parts += [f"{self._retries:,} retried"] if self._retries else []
            parts += [f"{money(spent)} so far"] if (spent := event.data["spent_usd"]) else []
            self._tally(event, ", ".join(parts))

    def close(self) -> None:
        pass

    def _say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def _venture(self, event: ProgressEvent) -> None:
        self._say(f"{event.data['venture']}: {plain(event.message)}")

    def _tally(self, event: ProgressEvent, tally: str) -> None:
        if event.type == "call_finished" and self._calls % _CALLS_PER_PLAIN_LINE == 0:
            self._say(tally)


class _Live(_Lines):
    def __init__(self, prefixes: dict[str, str]) -> None:
        from rich.console import Console

        from incubator.cli.live import Board

        super().__init__(prefixes)
        self._board = Board(Console(stderr=True))

    def show(self, event: ProgressEvent) -> None:
        super().show(event)
        if event.type == "run_started":
            # Not earlier: a model's download draws its own bar.
            self._board.begin(event.data["ventures"])

    def close(self) -> None:
        self._board.close()

    def _say(self, line: str) -> None:
        # A line with a path is left to the terminal to wrap, so that it can be copied whole.
        whole = os.sep in line
        self._board.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=whole)

    def _venture(self, event: ProgressEvent) -> None:
        name, fraction = event.data["venture"], event.data["fraction"]
        self._board.venture(name, plain(event.message), fraction, stopped=event.stage == "report")

    def _tally(self, event: ProgressEvent, tally: str) -> None:
        self._board.tally(tally)
