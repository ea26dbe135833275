"""Runs `incubator run` in a process of its own against a loopback server, and watches it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.baseline import replay
from benchmarks.limit import limit, span
from tests.support.loopback import NAMES, Call
from tests.support.studio import Studio


@dataclass
class Outcome:
    seconds: float
    limit: float
    to_first_call: float
    calls: int
    peak: int
    peak_per_provider: int
    connections: int
    input_tokens: int
    megabytes: float
    """The run's process and its private server together, at their largest."""
    baseline_seconds: float | None = None


def measure(
    latency: float | Callable[[Call], float],
    api_url: str | None,
    *,
    cap: int = 16,
    names: Sequence[str] = NAMES,
    baseline: bool = False,
    **config: Any,
) -> Outcome:
    with tempfile.TemporaryDirectory() as folder, Studio(Path(folder)) as studio:
        studio.server.latency = lambda call: (
            0 if call.step == "preflight" else latency(call) if callable(latency) else latency
        )
        studio.configure(names, concurrency=cap, budget=1000, **config)
        started = time.monotonic()
        megabytes = _run(studio, api_url)
        calls = studio.calls()
        [manifest] = studio.out.glob("run_*/run.json")
        outcome = Outcome(
            seconds=span(calls),
            limit=limit(calls, cap),
            to_first_call=calls[0].started - started,
            calls=len(calls),
            peak=studio.server.peak(),
            peak_per_provider=max(studio.server.peak(name) for name in names),
            connections=len({call.client_port for call in calls}),
            input_tokens=json.loads(manifest.read_bytes())["tokens"]["input"],
            megabytes=megabytes,
        )
        if baseline:
            replay(calls, studio.server.providers(names), cap)
            outcome.baseline_seconds = span(studio.calls()[len(calls) :])
        return outcome


def time_whole_calls(
    latency: float, api_url: str | None, *, caps: Sequence[int], repeats: int, **config: Any
) -> list[list[float]]:
    """For each cap, the seconds of each `run_pipeline` call in one process that has made one before."""
    program = (
        "import time, incubator\n"
        f"for cap in {[caps[-1], *caps * repeats]}:\n"
        "    started = time.monotonic()\n"
        "    incubator.run_pipeline(concurrency=cap)\n"
        "    print(time.monotonic() - started)"
    )
    with tempfile.TemporaryDirectory() as folder, Studio(Path(folder)) as studio:
        studio.server.latency = lambda call: 0 if call.step == "preflight" else latency
        studio.configure(budget=1000, **config)
        printed = subprocess.check_output(
            [sys.executable, "-c", program], cwd=folder, env=_environment(api_url)
        )
    _, *seconds = map(float, printed.split())
    return [seconds[n :: len(caps)] for n in range(len(caps))]


def bare_start(api_url: str | None) -> float:
    command = [sys.executable, str(Path(__file__).with_name("bare_flow.py"))]
    started = time.monotonic()
    done = subprocess.run(command, env=_environment(api_url), capture_output=True, text=True, check=True)
    return float(done.stdout.split()[0]) - started


def _environment(api_url: str | None) -> dict[str, str]:
    """A run finds `incubator serve` through its home folder, so one that must not find it gets another."""
    if api_url:
        return {**os.environ, "PREFECT_API_URL": api_url}
    return {**os.environ, "INCUBATOR_HOME": str(Path(os.environ["INCUBATOR_HOME"], "apart"))}


def _run(studio: Studio, api_url: str | None) -> float:
    log, largest = studio.folder / "log", 0
    with log.open("w") as output:
        command = [sys.executable, "-m", "incubator", "run"]
        process = psutil.Popen(
            command, cwd=studio.folder, env=_environment(api_url), stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                largest = max(largest, sum(p.memory_info().rss for p in (process, *process.children())))
            time.sleep(0.5)
    if process.returncode:
        raise SystemExit(f"The run did not complete:\n{log.read_text()[-3000:]}")
    return largest / 1e6
