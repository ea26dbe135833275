"""The rows that a terminal shows during a run: one per venture, and one for the whole."""

from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, ProgressColumn, SpinnerColumn, Task, TaskID, TextColumn
from rich.table import Column
from rich.text import Text

# The total, the line for hidden ventures, and the cursor's own line.
_OTHER_LINES = 3
# More would push warnings off the screen.
MOST_ROWS = 12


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
    """Never taller than the terminal, which could not redraw rows that have scrolled away."""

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
