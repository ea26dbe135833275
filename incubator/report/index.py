"""`index.html`: the front page of an output folder."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.ledger.history import RunEntry, best_ventures, list_runs, spend_by_month
from incubator.report.notices import Notice
from incubator.report.pages import render, render_result
from incubator.schemas.run import FolderRecord
from incubator.store import layout
from incubator.store.files import make_private, write_whole
from incubator.store.reading import read_manifest

INDEX = "index.html"
BEST_SHOWN = 10

_OUR_TITLE = b"<title>Incubator: all runs</title>"
MOST_BARS = 92
_STOPPED = Notice(
    "It ended before it could write its report.",
    "Its terminal was closed, or its process or machine was stopped. Saved answers are not paid for again.",
    level="severe",
)


def write_index(out: Path, ledger: Ledger) -> None:
    """Shows what the ledger holds, so record the run first. Raises LedgerError or OSError."""
    make_private(out)
    # Reading under the lock means that whoever writes last has seen every finished run.
    with FileLock(out / ".index.lock", timeout=60):
        _refuse_to_replace_another_page(out / INDEX)
        parts = [part for simulated in (False, True) if (part := _part(out, ledger, simulated))]
        write_whole(out / INDEX, render(INDEX, parts=parts))


def _refuse_to_replace_another_page(path: Path) -> None:
    """`--out` may name a folder that a web server shows, with a front page of its own."""
    page = path.read_bytes() if path.exists() else b""
    if page and _OUR_TITLE not in page:
        raise FileExistsError(
            f"{path} is not the incubator's own page, so it is left as it is. Move it, or use another --out."
        )


def _part(out: Path, ledger: Ledger, simulated: bool) -> dict[str, object] | None:
    best = best_ventures(ledger, simulated=simulated, limit=BEST_SHOWN)
    runs = {run.run_id: run for run in list_runs(ledger, simulated=simulated, every_kind=True)}
    if all(run.kind == "ask" for run in runs.values()):
        return None
    for run in runs.values():
        if run.status == "killed":
            _explain_the_stop(out / run.folder)
    return {
        "simulated": simulated,
        "runs": runs,
        # A shared ledger also knows runs whose folders are elsewhere, or closed to this user.
        "links": {
            run.run_id: f"{quote(run.folder)}/{layout.REPORT}"
            for run in runs.values()
            if os.path.isfile(out / run.folder / layout.REPORT)  # noqa: PTH113 (Path.is_file can raise)
        },
        "best": [venture for venture in best if venture.latest.run_id in runs],
        "chart": spend_chart(list(runs.values())),
        "months": spend_by_month(ledger, simulated=simulated),
        "unpriced": sum(run.cost_usd is None for run in runs.values()),
    }


def _explain_the_stop(folder: Path) -> None:
    """Gives a killed run a page, which its report replaces once it is finished."""
    with suppress(ConfigError, OSError):
        if not (folder / layout.REPORT).exists():
            record = FolderRecord(folder=folder, manifest=read_manifest(folder))
            write_whole(folder / layout.REPORT, render_result("stopped.html", record, [_STOPPED]))


@dataclass
class Bar:
    label: str
    runs: int = 0
    usd: float = 0
    incomplete: bool = False
    """A price was unknown, so more may have been spent."""


@dataclass(frozen=True)
class SpendChart:
    period: str
    bars: list[Bar]


def spend_chart(runs: Sequence[RunEntry]) -> SpendChart:
    """A bar for each day from the first run to the last, or each month once the days are too many."""
    days = [run.started_at.date() for run in runs]
    daily = (max(days) - min(days)).days < MOST_BARS
    slots = [day.toordinal() if daily else day.year * 12 + day.month - 1 for day in days]
    bars = {
        slot: Bar(date.fromordinal(slot).isoformat() if daily else f"{slot // 12}-{slot % 12 + 1:02}")
        for slot in range(max(min(slots), max(slots) - MOST_BARS + 1), max(slots) + 1)
    }
    for slot, run in zip(slots, runs, strict=True):
        if bar := bars.get(slot):
            bar.runs += 1
            bar.usd += run.counted_usd
            bar.incomplete |= run.cost_usd is None
    return SpendChart("day" if daily else "month", list(bars.values()))
