"""How close a run comes to the least time its calls allow.

    python -m benchmarks.speed [--only limit caps speedup scale start] [--server private|served]

Every run is `incubator run` in a fresh process, through the real SDKs, against a loopback server.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.rig import Outcome, bare_start, measure, time_whole_calls
from tests.support.loopback import Call

SECONDS = {"ideas": 3, "feedback": 1, "selection": 2, "plan": 5, "review": 2, "pitch": 3, "decision": 2}
# Their answers are under half as long as feedback, which is the quickest of the others.
SECONDS |= {"repeat_check": 1, "comparison": 1}
# The fewest calls for each stage, so that fixed costs weigh the most.
SMALL = {"ideas_per_provider": 2, "max_iterations": 1, "novelty": False, "head_to_head": False}
REPEATS = 5

Servers = dict[str, str | None]
Row = tuple[str, str, bool]


def fixed_lengths(call: Call) -> float:
    return SECONDS[call.step]


def against_the_limit(servers: Servers) -> Iterator[Row]:
    cases = [
        ("fixed lengths", fixed_lengths, 64, 1.10),
        ("fixed lengths", fixed_lengths, 16, 1.20),
        ("fixed lengths", fixed_lengths, 4, 1.10),
    ]
    for name, latency, cap, target in cases:
        for n, (server, url) in enumerate(servers.items()):
            run = measure(latency, url, cap=cap, baseline=n == 0)
            threads = (
                f"; plain threads {run.baseline_seconds / run.limit:.2f} x" if run.baseline_seconds else ""
            )
            figures = (
                f"{run.seconds / run.limit:.2f} x a limit of {run.limit:.1f} s{threads}; {_traffic(run)}"
            )
            met = run.seconds <= target * run.limit and run.peak <= cap
            yield f"{name}, cap {cap}, {server} (at most {target:.2f} x)", figures, met


def caps(servers: Servers) -> Iterator[Row]:
    for server, url in servers.items():
        run = measure(0.1, url, cap=6, providers={"concurrency": 2})
        figures = f"at most {run.peak} in the run and {run.peak_per_provider} per provider"
        yield f"caps of 6 and 2, {server}", figures, run.peak <= 6 and run.peak_per_provider <= 2


def speed_up(servers: Servers) -> Iterator[Row]:
    for server, url in servers.items():
        if url:
            name = "250 ms calls, first call to last"
            one, four = ([measure(0.25, url, cap=cap, **SMALL).seconds] for cap in (1, 4))
        else:
            name = "50 ms calls, around a whole warm run_pipeline"
            one, four = time_whole_calls(0.05, url, caps=(1, 4), repeats=REPEATS, **SMALL)
        share = median(four) / median(one)
        figures = f"{share:.0%}: {median(four):.2f} s against {median(one):.2f} s"
        yield f"cap 4 against cap 1, {name}, {server} (at most 40%)", figures, share <= 0.4


def scale(servers: Servers) -> Iterator[Row]:
    def with_founders(count: int, url: str | None) -> Outcome:
        founders, judges = [f"founder{n}" for n in range(count)], ["judge0", "judge1", "judge2"]
        roles = {"founders": founders, "advisors": judges, "investors": judges}
        return measure(0, url, names=founders + judges, roles=roles, novelty=False, head_to_head=False)

    for server, url in servers.items():
        few = median(with_founders(4, url).seconds for _ in range(3))
        many = with_founders(40, url)
        logs = Path(os.environ["INCUBATOR_HOME"]).rglob("*.log")
        locks = sum(log.read_text(errors="replace").count("database is locked") for log in logs)
        figures = (
            f"{many.seconds / few:.1f} x: {many.calls:,} calls in {many.seconds:.1f} s against {few:.1f} s; "
            f"{many.megabytes:.0f} MB" + (f"; {locks} lock errors" if url else "")
        )
        met = many.seconds <= 12 * few and many.megabytes < 1000 and not locks
        yield f"40 founders against 4, {server} (at most 12 x, under 1 GB)", figures, met


def start_up(servers: Servers) -> Iterator[Row]:
    for server, url in servers.items():
        # Not counted: without a server, the first run of each also makes its database.
        measure(0, url, **SMALL)
        bare_start(url)
        pairs = [(measure(0, url, **SMALL).to_first_call, bare_start(url)) for _ in range(REPEATS)]
        ours, bare = (median(times) for times in zip(*pairs, strict=True))
        figures = f"{ours / bare:.2f} x: {ours:.2f} s against {bare:.2f} s"
        yield f"start to first call, {server} (no later than a bare flow)", figures, ours <= bare
    for arguments in (
        ["--help"],
        ["run", "--estimate-cost", "--use-mock"],
        ["run", "--config", "missing.yaml"],
    ):
        command = [sys.executable, "-X", "importtime", "-m", "incubator", *arguments]
        imports = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
        loaded = any(line.rpartition("|")[2].strip() == "prefect" for line in imports)
        yield f"incubator {' '.join(arguments)}", f"Prefect {'is' if loaded else 'is not'} loaded", not loaded


PARTS: dict[str, Callable[[Servers], Iterator[Row]]] = {
    "limit": against_the_limit,
    "caps": caps,
    "speedup": speed_up,
    "scale": scale,
    "start": start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--server", choices=("private", "served"), help="default: both")
    chosen = parser.parse_args()
    missed = 0
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "INCUBATOR_"))]:
            del os.environ[name]
        # An installed package has its bytecode, and a checkout needs leave to write it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"INCUBATOR_HOME": home, "PREFECT_HOME": f"{home}/client", "DO_NOT_TRACK": "1"}
        servers: Servers = {} if chosen.server == "served" else {"no server": None}
        if chosen.server != "private":
            from incubator.hosting.start_server import running_server

            served = stack.enter_context(running_server())
            # For the bare flow. Ours would find it by themselves.
            os.environ["PREFECT_API_AUTH_STRING"] = served.auth
            servers["with a server"] = served.api_url
        for part in chosen.only:
            for name, figures, met in PARTS[part](servers):
                missed += not met
                print(f"{'met   ' if met else 'MISSED'} {name}\n       {figures}", flush=True)
    sys.exit(bool(missed))


def _traffic(run: Outcome) -> str:
    return (
        f"{run.calls} calls on {run.connections} connections, at most {run.peak} in flight, "
        f"{run.input_tokens:,} input tokens"
    )


if __name__ == "__main__":
    main()
