"""Progress on standard error: a live row per venture on a terminal, plain lines anywhere else."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from incubator.report.text import money, plain
from incubator.runtime.events import Listener
from incubator.schemas.run import ProgressEvent

_ALWAYS_SAID = {"notice": "", "warning": "Warning: ", "call_failed": "Failed: ", "run_started": "Writing to "}
_SAID_WHEN_VERBOSE = {"call_retried": "Retrying: ", "call_finished": "Answered: "}
# Without a terminal, a long screen would otherwise be silent.
_CALLS_PER_PLAIN_LINE = 100


@contextmanager
def progress_display(verbose: bool) -> Iterator[Listener]:
    prefixes = _ALWAYS_SAID | (_SAID_WHEN_VERBOSE if verbose else {})
    display = _Live(prefixes) if sys.stderr.isatty() and not verbose else _Lines(prefixes)
    try:
        yield display.show
    finally:
        display.close()


class _Lines:
    def __init__(self, prefixes: dict[str, str]) -> None:
        self._prefixes = prefixes
        self._calls = 0

    def show(self, event: ProgressEvent) -> None:
        if event.type in self._prefixes:
            self._say(self._prefixes[event.type] + plain(event.message))
        if event.type == "venture_progress":
            self._venture(event.data["venture"], plain(event.message), event.data["fraction"])
        elif event.type == "call_finished":
            self._calls += 1
            spent = event.data["spent_usd"]
            self._tally(f"{self._calls:,} calls answered" + (f", {money(spent)} so far" if spent else ""))

    def close(self) -> None:
        pass

    def _say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def _venture(self, name: str, doing: str, fraction: float) -> None:
        self._say(f"{name}: {doing}")

    def _tally(self, tally: str) -> None:
        if self._calls % _CALLS_PER_PLAIN_LINE == 0:
            self._say(tally)


class _Live(_Lines):
    def __init__(self, prefixes: dict[str, str]) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn

        super().__init__(prefixes)
        self._bars = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", style="bold", markup=False),
            BarColumn(bar_width=20),
            TimeElapsedColumn(),
            TextColumn("{task.fields[doing]}", markup=False),
            console=Console(stderr=True),
            refresh_per_second=5,
            redirect_stdout=False,
        )
        self._rows: dict[str | None, TaskID] = {}

    def show(self, event: ProgressEvent) -> None:
        if event.type == "run_started":
            # Not earlier: a model's download draws its own bar.
            for name in event.data["ventures"]:
                self._rows[name] = self._bars.add_task(name, total=1, doing="starting")
            self._rows[None] = self._bars.add_task("all", total=1, doing="")
            self._bars.start()
        super().show(event)

    def close(self) -> None:
        if self._rows:
            self._bars.stop()

    def _say(self, line: str) -> None:
        self._bars.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def _venture(self, name: str, doing: str, fraction: float) -> None:
        self._bars.update(self._rows[name], completed=fraction, doing=doing)
        done = [task.completed for task in self._bars.tasks[:-1]]
        self._bars.update(self._rows[None], completed=sum(done) / len(done))

    def _tally(self, tally: str) -> None:
        self._bars.update(self._rows[None], doing=tally)
