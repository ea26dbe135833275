"""A screen's time and memory as the list grows, with simulated judges who answer at once.

python -m benchmarks.screen_scale --deals 500 5000
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.loopback_answers import WORDS


def write_list(path: Path, count: int) -> None:
    dice = random.Random(1)

    def sentence() -> str:
        return " ".join(dice.choices(WORDS, k=14)).capitalize() + "."

    rows = [
        [f"D-{n}", f"Firm {n}", f"{sentence()} {sentence()} We have {dice.randint(2, 400)} paying customers."]
        for n in range(count)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["Record ID", "Company", "Description"], *rows])


def screen(folder: Path) -> tuple[int, float, float]:
    """Calls, seconds and the peak megabytes of the command's process."""
    command = [sys.executable, "-m", "incubator", "screen", "deals.csv", "--use-mock"]
    started = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The screen ended with status {status}.")
    manifest = json.loads(max(folder.glob("out/run_*/run.json")).read_bytes())
    calls = sum(spend["calls"] for spend in manifest["providers"].values())
    return calls, time.monotonic() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, nargs="+", default=[500, 5000])
    for count in parser.parse_args().deals:
        with tempfile.TemporaryDirectory() as folder:
            write_list(Path(folder, "deals.csv"), count)
            for night in ("first night", "unchanged"):
                calls, seconds, megabytes = screen(Path(folder))
                print(
                    f"{count:,} deals, {night}: {calls:,} calls, {seconds:.0f} s, {megabytes:.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
