"""Progress on standard error: a live row per venture on a terminal, plain lines anywhere else."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, ProgressColumn, SpinnerColumn, Task, TaskID, TextColumn
from rich.table import Column
from rich.text import Text

from incubator.calls.events import Listener
from incubator.report.terminal import say
from incubator.report.text import counted, money, plain
from incubator.schemas.run import ProgressEvent

_ALWAYS_SAID = {"notice": "", "warning": "Warning: ", "call_failed": "Failed: ", "run_started": "Writing to "}
_SAID_WHEN_VERBOSE = {"call_retried": "Retrying: ", "call_finished": "Answered: "}
# Without a terminal, a long screen would otherwise be silent.
_CALLS_PER_PLAIN_LINE = 100
# The total, the line for hidden ventures, and the cursor's own line.
_OTHER_LINES = 3
# More would push warnings off the screen.
MOST_ROWS = 12


@contextmanager
def progress_display(verbose: bool) -> Iterator[Listener]:
    display = _Display(verbose)
    try:
        yield display.show
    finally:
        if display.board:
            display.board.close()


class _Display:
    def __init__(self, verbose: bool) -> None:
        can_redraw = sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
        self.board = Board(Console(stderr=True)) if can_redraw and not verbose else None
        self._prefixes = _ALWAYS_SAID | (_SAID_WHEN_VERBOSE if verbose else {})
        self._calls = self._retries = 0

    def show(self, event: ProgressEvent) -> None:
        message, data = plain(event.message), event.data
        if event.type in self._prefixes:
            self._say(self._prefixes[event.type] + message)
        if event.type == "run_started" and self.board:
            # Not earlier: a model's download draws its own bar.
            self.board.begin(data["ventures"])
        elif event.type == "venture_progress" and self.board:
            self.board.venture(data["venture"], message, data["fraction"], stopped=event.stage == "report")
        elif event.type == "venture_progress":
            self._say(f"{data['venture']}: {message}")
        elif event.type in ("call_finished", "call_retried"):
            self._tally(answered=event.type == "call_finished", spent_usd=data["spent_usd"])

    def _tally(self, *, answered: bool, spent_usd: float) -> None:
        self._calls += answered
        self._retries += not answered
        parts = [f"{counted(self._calls, 'call')} answered"]
        parts += [f"{self._retries:,} retried"] if self._retries else []
        parts += [f"{money(spent_usd)} so far"] if spent_usd else []
        if self.board:
            self.board.tally(", ".join(parts))
        elif answered and self._calls % _CALLS_PER_PLAIN_LINE == 0:
            self._say(", ".join(parts))

    def _say(self, line: str) -> None:
        if self.board:
            say(self.board.console, line, whole=os.sep in line)
        else:
            print(line, file=sys.stderr, flush=True)


class _Mark(SpinnerColumn):
    def render(self, task: Task) -> RenderableType:
        if task.fields.get("stopped"):
            return Text("!", "red")
        return Text(" ") if task.finished else super().render(task)


class _Clock(ProgressColumn):
    def render(self, task: Task) -> Text:
        minutes, seconds = divmod(int(task.finished_time or task.elapsed or 0), 60)
        return Text(f"{minutes}:{seconds:02}", "progress.elapsed", justify="right")


class Board(Progress):
    """The live rows. They never outgrow the terminal, which cannot redraw rows that have scrolled away."""

    def __init__(self, console: Console) -> None:
        self._screen = console
        name = Column(no_wrap=True, max_width=24)
        doing = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        super().__init__(
            _Mark("line" if console.options.ascii_only else "dots"),
            TextColumn("{task.description}", style="bold", markup=False, table_column=name),
            BarColumn(bar_width=16),
            _Clock(),
            TextColumn("{task.fields[doing]}", markup=False, table_column=doing),
            console=console,
            refresh_per_second=5,
            redirect_stdout=False,
            expand=True,
        )
        self._rows: dict[str, TaskID] = {}

    def begin(self, ventures: Sequence[str]) -> None:
        self._rows = {name: self.add_task(name, total=1, doing="starting") for name in ventures}
        self._whole = self.add_task("Total", total=1, doing="")
        self.start()

    def venture(self, name: str, doing: str, fraction: float, *, stopped: bool) -> None:
        self.update(self._rows[name], completed=fraction, doing=doing, stopped=stopped)
        if stopped:
            self.stop_task(self._rows[name])
        done = [task.completed for task in self.tasks[:-1]]
        self.update(self._whole, completed=sum(done) / len(done))

    def tally(self, text: str) -> None:
        self.update(self._whole, doing=text)

    def close(self) -> None:
        if self._rows:
            self.update(self._whole, stopped=not self.tasks[-1].finished)
            self.stop()
            self.console.print()

    def get_renderables(self) -> Iterable[RenderableType]:
        ventures, whole = self.tasks[:-1], self.tasks[-1:]
        room = min(max(self._screen.height - _OTHER_LINES, 1), MOST_ROWS)
        if len(ventures) <= room:
            yield self.make_tasks_table(self.tasks)
            return
        listed = sorted(ventures, key=lambda task: task.finished)
        yield self.make_tasks_table([*listed[:room], *whole])
        done = sum(task.finished for task in ventures)
        yield Text(f"  {done} of {len(ventures)} ventures done; {len(ventures) - room} not shown", "dim")
