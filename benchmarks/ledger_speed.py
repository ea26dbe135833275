"""Times the ledger with 100,000 ideas: `python -m benchmarks.ledger_speed`.

It uses SQLite in a temporary folder, and also the server that INCUBATOR_TEST_POSTGRES names, if set.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from incubator.ledger import Ledger
from incubator.ledger.database import VARIABLE
from incubator.ledger.history import list_ventures, search_ideas
from incubator.report.index import write_index
from tests.support import postgres
from tests.support.ledgers import MONTH, night
from tests.support.records import changed, write_run

RUNS = 1000
IDEAS_PER_RUN = 100


def write_runs(out: Path) -> None:
    first = changed(night(out, 0, ideas=IDEAS_PER_RUN), feedback=[])
    for number in range(RUNS):
        manifest = changed(first.manifest, run_id=f"{number:03}")
        write_run(changed(first, folder=out / f"run_{number:03}", manifest=manifest))


def show(name: str, repeats: int, work: Callable[[], object]) -> None:
    wall, cpu = [], []
    for _ in range(repeats):
        wall_before, cpu_before = time.perf_counter(), time.process_time()
        work()
        wall.append(1000 * (time.perf_counter() - wall_before))
        cpu.append(1000 * (time.process_time() - cpu_before))
    print(f"  {name}: {median(wall):,.1f} ms, {median(cpu):,.1f} ms of CPU (median of {repeats})", flush=True)


def measure(database: str, out: Path) -> None:
    print(database)
    show("rebuild", 1, lambda: Ledger.rebuild(out))
    with Ledger.open(out) as ledger:
        show("claim", 200, lambda: ledger.claim("000", MONTH, spent=1, held=1, ceiling=1e9))
        show("past ideas", 5, lambda: ledger.past_ideas(simulated=False, excluding_run=""))
        show("sync with nothing new", 5, lambda: ledger.sync(out))
        show("search", 5, lambda: search_ideas(ledger, "spoilage", simulated=False, limit=20))
        show("ventures", 5, lambda: list_ventures(ledger, simulated=False))
        show("index page", 3, lambda: write_index(out, ledger))


def main() -> None:
    os.environ.pop(VARIABLE, None)
    with TemporaryDirectory() as folder:
        write_runs(out := Path(folder))
        measure("SQLite", out)
        if os.environ.get(postgres.VARIABLE):
            with postgres.postgres_url() as url:
                os.environ[VARIABLE] = url
                measure("PostgreSQL", out)


if __name__ == "__main__":
    main()
