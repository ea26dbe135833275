"""Download progress on standard error: a bar on a terminal, a line per quarter anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PLAIN_LINES = 4


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"


@contextmanager
def download_progress(total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the number of bytes done so far."""
    if not sys.stderr.isatty():
        yield _plain_lines(total)
        return

    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)


def _plain_lines(total: int) -> Callable[[int], None]:
    shown = 0

    def show(done: int) -> None:
        nonlocal shown
        step = min(_PLAIN_LINES, done * _PLAIN_LINES // max(1, total))
        if step > shown:
            shown = step
            print(f"Downloaded {100 * step // _PLAIN_LINES}% of {size_text(total)}", file=sys.stderr)

    return show
