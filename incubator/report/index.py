"""`index.html`: the front page of an output folder."""

import os
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from incubator.ledger import Ledger
from incubator.ledger.history import best_ventures, list_runs, spend_by_month
from incubator.report.index_chart import spend_chart
from incubator.report.pages import render
from incubator.store import layout
from incubator.store.files import write_whole

INDEX = "index.html"
BEST_SHOWN = 10

_OUR_TITLE = b"<title>Incubator: all runs</title>"


def write_index(out: Path, ledger: Ledger) -> None:
    """Shows what the ledger holds, so record the run first. Raises LedgerError or OSError."""
    out.mkdir(parents=True, exist_ok=True)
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
    runs = {run.run_id: run for run in list_runs(ledger, simulated=simulated)}
    if not runs:
        return None
    return {
        "simulated": simulated,
        "runs": runs,
        # A shared ledger also knows runs whose folders are elsewhere, or closed to this user.
        "links": {
            run.run_id: f"{quote(run.folder)}/{layout.REPORT}"
            for run in runs.values()
            if os.path.isfile(out / run.folder / layout.REPORT)  # noqa: PTH113 (Path.is_file can raise)
        },
        "best": [venture for venture in best if venture.run_id in runs],
        "chart": spend_chart(list(runs.values())),
        "months": spend_by_month(ledger, simulated=simulated),
        "unpriced": sum(run.cost_usd is None for run in runs.values()),
    }
