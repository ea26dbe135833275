"""Where paid answers stand: with the run that bought them, and in `<out>/answers` for later screens."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from incubator.errors import ConfigError, RunStopped
from incubator.schemas.deals import Paid
from incubator.store import layout
from incubator.store.lines import append_line, read_lines
from incubator.store.reading import read_manifest, run_folders


def answers_in(folder: Path) -> list[Paid]:
    """What a run took over from earlier screens, and then Prefect's results of its own calls."""
    found = [*read_lines(folder / layout.REUSED, Paid), *read_lines(folder / layout.BOUGHT, Paid)]
    for path in sorted(folder.glob(f"{layout.CALLS}/*.json")):
        # A kill may have torn it, and not every call is about a deal.
        with suppress(ValueError, KeyError):
            found.append(Paid.model_validate_json(json.loads(path.read_bytes())["result"]))
    return found


class SharedAnswers:
    """One file for each deal, which every screen of an output folder reads and adds to."""

    def __init__(self, out: Path, *, simulated: bool) -> None:
        self._out, self._simulated = out, simulated
        self._folder = out / ("answers_simulated" if simulated else "answers")

    def about(self, deal_ids: Iterable[str]) -> list[Paid]:
        """Oldest first for each deal, from the last `--fresh` screen that asked about it."""
        if not self._folder.exists():
            self._fill()
        found: list[Paid] = []
        for deal_id in deal_ids:
            paid = read_lines(self._folder / f"{deal_id}.jsonl", Paid)
            since = max((one.fresh_from for one in paid if one.fresh_from), default=None)
            found += [one for one in paid if one.is_newer_than(since)]
        return found

    def add(self, paid: Paid) -> None:
        self._folder.mkdir(exist_ok=True)
        append_line(self._folder / f"{paid.deal_id}.jsonl", paid)

    @contextmanager
    def buying(self, basis: str, stop_reason: Callable[[], str | None]) -> Iterator[None]:
        """Waits while another screen buys this answer. The system frees the lock of a killed one."""
        path = self._folder / f".{basis}.lock"
        lock = FileLock(path)
        while not lock.is_locked:
            if reason := stop_reason():
                raise RunStopped(reason)
            with suppress(Timeout):
                lock.acquire(timeout=0.5)
        try:
            yield
        finally:
            lock.release()
            with suppress(OSError):
                path.unlink()

    def _fill(self) -> None:
        for folder in run_folders(self._out):
            with suppress(ConfigError, OSError):
                settings = read_manifest(folder).settings
                if (settings.kind, settings.simulated) == ("screen", self._simulated):
                    for paid in answers_in(folder):
                        if paid.version > 1:
                            self.add(paid)
