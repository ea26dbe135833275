"""The process behind `incubator serve`: it holds the server, and starts the deployments' runs.

It winds down when its input closes, so even after a kill -9 of the command the runs stop before the server.
"""

import asyncio
import json
import os
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import psutil
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.settings import temporary_settings
from tzlocal import get_localzone_name

from incubator.errors import EXIT_FAILED, EXIT_REFUSED, ConfigError
from incubator.hosting.deployments import HEARTBEAT_SECONDS, deployments
from incubator.hosting.start_server import prefect_home, running_server
from incubator.report.text import counted, plain

QUERY_SECONDS = 2
SCHEDULE_FLAGS = {"incubator": "--cron", "incubator-screen": "--screen-cron"}


def main(asked: dict[str, Any]) -> int:
    stop = threading.Event()
    threading.Thread(target=_obey, args=(stop,), daemon=True).start()
    try:
        schedules = {
            flow: _schedule(flag, asked[flag], asked["timezone"]) for flow, flag in SCHEDULE_FLAGS.items()
        }
        with running_server(asked["port"]) as api_url:
            os.environ["PREFECT_API_URL"] = api_url
            with temporary_settings({"PREFECT_API_URL": api_url}):  # type: ignore[dict-item]
                return asyncio.run(_serve(api_url, asked, schedules, stop))
    except ConfigError as error:
        _say(f"Error: {plain(str(error))}")
        return EXIT_REFUSED


def _schedule(flag: str, cron: str | None, timezone: str | None) -> Schedule | None:
    try:
        zone = ZoneInfo(timezone or get_localzone_name() or "UTC").key
    except (KeyError, ValueError, OSError):
        if timezone:
            raise ConfigError(f"--timezone {timezone}: name a zone, such as Europe/Berlin or UTC.") from None
        zone = "UTC"
    if cron is None:
        return None
    try:
        # A sixth field would be read as seconds, and start a paid run far more often than was meant.
        if len(cron.split()) != 5:
            raise ValueError(cron)
        return Cron(CronSchedule(cron=" ".join(cron.split())).cron, timezone=zone)
    except ValueError:
        raise ConfigError(
            f'{flag} "{cron}": give minute, hour, day, month and weekday. "0 2 * * *" is 02:00 every night.'
        ) from None


async def _serve(
    api_url: str, asked: dict[str, Any], schedules: dict[str, Schedule | None], stop: threading.Event
) -> int:
    # No limit, since a cohorts run waits for other runs and must not hold the place they need.
    runner = Runner(
        "incubator",
        QUERY_SECONDS,
        0,
        heartbeat_seconds=HEARTBEAT_SECONDS,
        limit=None,
        pause_on_shutdown=False,
    )
    ids = {}
    for deployment in deployments(asked["parameters"], schedules, asked["sectors"]):
        ids[deployment.full_name] = added = await runner.aadd_deployment(deployment)
        if deployment.name == "nightly":
            await _drop_missed_runs(added, deployment.parameters if deployment.schedules else None)
    await _rescue_leftovers(ids.pop("incubator-rescue/rescue"), list(ids.values()))
    [server] = psutil.Process().children()
    polling = asyncio.create_task(runner.start())
    # A runner that is told to stop while it starts goes on regardless.
    while not (runner.started or polling.done()):
        await asyncio.sleep(0.02)
    for flow, schedule in schedules.items():
        unset = f"none; set one with {SCHEDULE_FLAGS[flow]}"
        when = f'"{schedule.cron}", in the time zone {schedule.timezone}' if schedule else unset
        _say(f"Schedule of {flow}/nightly: {when}")
    _say(
        f"Runs go to {asked['parameters']['out']}\n"
        f"For the prefect command: PREFECT_API_URL={api_url}\n"
        f"Serving at {api_url.removesuffix('/api')} until Ctrl-C."
    )
    while not (stop.is_set() or polling.done() or server.status() == psutil.STATUS_ZOMBIE):
        await asyncio.sleep(0.2)
    if not stop.is_set():
        _say(f"Error: the Prefect server stopped answering. {prefect_home() / 'server.log'} may say why.")
    await _stop_runs()
    if runner.started:
        await runner.astop()
    await asyncio.gather(polling, return_exceptions=True)
    return 0 if stop.is_set() else EXIT_FAILED


async def _drop_missed_runs(deployment_id: UUID, wanted: dict[str, Any] | None) -> None:
    """A night that was missed under other flags is not made up for."""
    missed = {
        "deployment_id": {"any_": [deployment_id]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(missed)):
            if run.auto_scheduled and not run.run_count and run.parameters != wanted:
                await client.delete_flow_run(run.id)


async def _rescue_leftovers(rescue: UUID, others: list[UUID]) -> None:
    """After a power cut the server was down too, and may never notice that a run fell silent."""

    def among(deployment_ids: list[UUID], *states: str) -> FlowRunFilter:
        wanted = {"deployment_id": {"any_": deployment_ids}, "state": {"name": {"any_": states}}}
        return FlowRunFilter.model_validate(wanted)

    async with get_client() as client:
        due = await client.read_flow_runs(flow_run_filter=among([rescue], "Scheduled", "Late"))
        lost = among(others, "Pending", "Submitting", "Running", "Cancelling", "Crashed")
        for run in await client.read_flow_runs(flow_run_filter=lost):
            parameters = {"resource": f"prefect.flow-run.{run.id}"}
            if all(other.parameters != parameters for other in due):
                await client.create_flow_run_from_deployment(rescue, parameters=parameters)


async def _stop_runs() -> None:
    """The runner's own way stops runs one by one, and kills each after 30 seconds, paid calls or not.

    A run that falls due meanwhile is stopped as it starts, and is resumed when the server next starts.
    """
    told: set[psutil.Process] = set()
    while runs := _runs():
        if not told:
            _say(
                f"Waiting for {counted(len(runs), 'run')} to save the calls in flight. Ctrl-C gives them up."
            )
        for process in runs - told:
            with suppress(psutil.Error):
                process.terminate()
        told |= runs
        await asyncio.sleep(0.2)


def _runs() -> set[psutil.Process]:
    runs = set()
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "prefect.engine" in child.cmdline():
                runs.add(child)
    return runs


def _obey(stop: threading.Event) -> None:
    """The first byte, or the end of input, asks for a clean stop. A second byte gives up the runs."""
    os.read(sys.stdin.fileno(), 1)
    stop.set()
    while os.read(sys.stdin.fileno(), 1):
        for process in _runs():
            with suppress(psutil.Error):
                process.kill()


def _say(text: str) -> None:
    # The terminal may be gone, and the runs must still be stopped.
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
