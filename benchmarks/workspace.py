"""Times the workspace's pages with 1,000 runs and 5,000 deals: `python -m benchmarks.workspace`.

The app runs in this process, behind its login, with a stand-in for Prefect's API. The target is 500 ms.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from incubator.ledger import Ledger
from incubator.ledger.database import VARIABLE
from incubator.schemas.deals import Mark
from incubator.store.marks import add_mark
from tests.support.ledgers import night
from tests.support.records import changed, with_numbers
from tests.support.records.screen import build_screen, write_screen
from tests.support.workspace import with_own_ids, workspace_client

RUNS, DEALS, REPEATS, TARGET_MS = 1000, 5000, 5, 500

Request = tuple[str, str, dict[str, str] | None]
"""Its name, its address, and the fields of a form that it sends."""


def of_a_studio(out: Path) -> Iterator[Request]:
    first = with_numbers(night(out, 0, simulated=True))
    for number in range(RUNS):
        manifest = changed(first.manifest, run_id=f"{number:03}")
        run = with_own_ids(changed(first, folder=out / f"run_{number:03}", manifest=manifest))
    venture = f"/ventures/{run.folder.name}/{run.ventures[0].idea.idea_id}"
    yield "ventures", "/ventures", None
    yield "ventures, searched and sorted", "/ventures?q=autopilot&order=title", None
    yield "a venture", venture, None
    yield "a changed assumption", f"{venture}?price=900", None
    yield "a mark, and the page after it", f"{venture}/mark", {"verdict": "meet"}
    yield "the cost of a run", "/start", {"sector": "water"}
    yield "the cost of developing", f"{venture}/develop", {"feedback": "Lower the price."}
    yield "runs", "/runs", None
    yield "a run", f"/runs/{run.folder.name}", None


def of_a_fund(out: Path) -> Iterator[Request]:
    screen = build_screen(out / "run_screen", deals=DEALS, finalists=10, simulated=True)
    write_screen(screen)
    for deal in (outcome.deal for outcome in screen.outcomes[::10]):
        about = {"subject_id": deal.deal_id, "name": deal.name, "company": deal.company}
        add_mark(out, Mark(**about, simulated=True, verdict="pass", marked_at=screen.manifest.started_at))
    address = f"/deals/run_screen/{screen.outcomes[0].deal.deal_id}"
    yield "deals, a tenth of them marked", "/deals", None
    yield "deals, searched and filtered", "/deals?q=dental&show=unmarked", None
    yield "a deal", address, None
    yield "a mark on a deal, and the page after it", address, {"verdict": "meet"}


def main() -> int:
    os.environ.pop(VARIABLE, None)
    with TemporaryDirectory() as folder, chdir(folder):
        os.environ["INCUBATOR_HOME"], out = folder, Path(folder, "out")
        requests = [*of_a_studio(out), *of_a_fund(out)]
        Ledger.rebuild(out)
        client, slowest = workspace_client(out), 0.0
        for name, address, fields in requests:
            wall, cpu = [], []
            for _ in range(REPEATS):
                wall_before, cpu_before = time.perf_counter(), time.process_time()
                method = "GET" if fields is None else "POST"
                client.request(method, f"/workspace{address}", data=fields).raise_for_status()
                wall.append(1000 * (time.perf_counter() - wall_before))
                cpu.append(1000 * (time.process_time() - cpu_before))
            print(f"{name}: {median(wall):,.0f} ms, {median(cpu):,.0f} ms of CPU, at first {wall[0]:,.0f} ms")
            slowest = max(slowest, median(wall))
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
