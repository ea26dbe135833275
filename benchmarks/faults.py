"""Default runs that meet faults, a short budget or a kill, judged by what a loopback server saw.

python -m benchmarks.faults
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from tests.support.loopback import disturb
from tests.support.night import Hold, only_run, repeated, scores, started
from tests.support.studio import Studio, manifest

SEEDS = range(10)
PRICE = {"input": 3, "output": 15}


@contextmanager
def new_studio() -> Iterator[Studio]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Studio(Path(folder)) as studio:
        yield studio


def disturbed() -> None:
    complete, pairs = 0, []
    for seed in SEEDS:
        with new_studio() as studio:
            studio.configure()
            studio.server.fault = disturb(0.2, seed=seed)
            folder = studio.run()
            complete += manifest(folder)["status"] == "complete"
            pairs += scores(studio, folder)
    wrong = sum(stored != meant for stored, meant in pairs)
    print(f"One in five disturbed: {complete} of {len(SEEDS)} complete, {wrong} of {len(pairs)} scores wrong")


def short_of_money(budget: float, share_disturbed: float, concurrency: int) -> None:
    with new_studio() as studio:
        studio.configure(providers={"price": PRICE}, budget=budget, concurrency=concurrency)
        studio.server.fault = disturb(share_disturbed, seed=concurrency)
        counted = manifest(studio.run())["cost_usd"]
        case = f"${budget}, {share_disturbed:.0%} disturbed, concurrency {concurrency}"
        print(f"{case}: billed ${studio.server.billed_usd:.4f}, counted ${counted:.4f}")


def killed(after: int, concurrency: int) -> None:
    with new_studio() as studio:
        studio.configure(concurrency=concurrency)
        hold = studio.server.latency = Hold(lambda _: len(studio.calls()) > after)
        with started(studio):
            hold.wait_for(concurrency // 2)
        hold.let_go()
        status = manifest(studio.run(resume_dir=only_run(studio)))["status"]
        print(f"Killed after {after} calls, concurrency {concurrency}: {status}, {repeated(studio)} repeated")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "INCUBATOR_"))]:
            del os.environ[name]
        os.environ |= {"INCUBATOR_HOME": home, "PREFECT_HOME": home}
        disturbed()
        for budget, share_disturbed in ((0.25, 0), (0.25, 0.2), (1, 0)):
            for concurrency in (1, 4, 64):
                short_of_money(budget, share_disturbed, concurrency)
        for after, concurrency in ((60, 4), (120, 4), (60, 16)):
            killed(after, concurrency)


if __name__ == "__main__":
    main()
