"""The process behind `incubator serve`: it holds the server, and starts the deployments' runs.

It outlives the command, so even after a kill -9 of that the runs stop before the server.
"""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from importlib.resources import files
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import psutil
import yaml
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.events.schemas.deployment_triggers import DeploymentEventTrigger
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from incubator.child import is_alive, leave, stop_self, when_stopped
from incubator.errors import EXIT_FAILED, EXIT_REFUSED, ConfigError, for_shell
from incubator.hosting.served import PROFILE, Served, prefect_home
from incubator.hosting.start_server import UI_SERVER, deployed_runs, running_server
from incubator.report.text import counted, plain

QUERY_SECONDS = 2
# As in prefect.yaml: the shortest interval that Prefect allows.
HEARTBEAT_SECONDS = 30
SCHEDULE_FLAGS = {"incubator": "--cron", "incubator-screen": "--screen-cron"}


def main(asked: dict[str, Any]) -> int:
    stop = threading.Event()
    when_stopped(stop.set)
    try:
        schedules = {
            flow: _schedule(flag, asked[flag], asked["timezone"]) for flow, flag in SCHEDULE_FLAGS.items()
        }
        with running_server(asked["port"]) as served:
            os.environ.update(served.client_environment())
            with temporary_settings({PREFECT_API_URL: served.api_url, PREFECT_API_AUTH_STRING: served.auth}):
                return asyncio.run(_serve(served, asked, schedules, stop))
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


def deployments(
    shared: dict[str, Any], schedules: Mapping[str, Schedule | None], sectors: list[str]
) -> list[RunnerDeployment]:
    """The deployments of prefect.yaml, with the flags and no work pool. `schedules` is by flow name."""
    defined = yaml.safe_load(files("incubator.hosting").joinpath("prefect.yaml").read_bytes())
    return [_served(each, shared, schedules, sectors) for each in defined["deployments"]]


def _served(
    defined: dict[str, Any],
    shared: dict[str, Any],
    schedules: Mapping[str, Schedule | None],
    sectors: list[str],
) -> RunnerDeployment:
    module, _, name = defined["entrypoint"].rpartition(".")
    flow = getattr(import_module(module), name)
    parameters = defined.get("parameters", {}) | {
        k: v for k, v in shared.items() if k in flow.parameters.properties
    }
    if "sectors" in parameters:
        parameters["sectors"] = sectors
    schedule = schedules.get(flow.name)
    limit = defined.get("concurrency_limit")
    return RunnerDeployment.from_flow(
        flow,
        defined["name"],
        entrypoint_type=EntrypointType.MODULE_PATH,
        parameters=parameters,
        schedules=[schedule] if schedule and defined.get("schedules") else [],
        concurrency_limit=ConcurrencyLimitConfig(**limit) if limit else None,
        triggers=[DeploymentEventTrigger(**trigger) for trigger in defined.get("triggers", [])],
    )


async def _serve(
    served: Served, asked: dict[str, Any], schedules: dict[str, Schedule | None], stop: threading.Event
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
    [server] = [child for child in psutil.Process().children() if UI_SERVER in child.cmdline()]
    polling = asyncio.create_task(runner.start())
    # A runner that is told to stop while it starts goes on regardless.
    while not (runner.started or polling.done()):
        await asyncio.sleep(0.02)
    _say(f"The workspace is ready. This link logs a browser in: {served.link}")
    for flow, schedule in schedules.items():
        unset = f"none; set one with {SCHEDULE_FLAGS[flow]}"
        when = f'"{schedule.cron}", in the time zone {schedule.timezone}' if schedule else unset
        _say(f"Schedule of {flow}/nightly: {when}")
    _say(
        f"Runs go to {asked['parameters']['out']}\n"
        f"For the prefect command: PREFECT_API_URL={served.api_url} "
        f"PREFECT_PROFILES_PATH={for_shell(prefect_home() / PROFILE)}\n"
        f"Serving at {served.url} until Ctrl-C."
    )
    while not (stop.is_set() or polling.done() or not is_alive(server)):
        await asyncio.sleep(0.2)
    if failed := not stop.is_set():
        _say(f"Error: the Prefect server stopped answering. {prefect_home() / 'server.log'} may say why.")
        stop_self()
    await _wait_for_runs()
    if runner.started:
        await runner.astop()
    await asyncio.gather(polling, return_exceptions=True)
    return EXIT_FAILED if failed else 0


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


async def _wait_for_runs() -> None:
    """Runs hear the request to stop themselves. Prefect would kill each after 30 seconds, paid calls or not.

    A run that falls due meanwhile stops as it starts, and is resumed when the server next starts.
    """
    if runs := deployed_runs():
        _say(f"Waiting for {counted(len(runs), 'run')} to save the calls in flight. Ctrl-C gives them up.")
    while deployed_runs():
        await asyncio.sleep(0.2)


def _say(text: str) -> None:
    # The terminal may be gone, and the runs must still be stopped.
    with suppress(OSError):
        print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    leave(main(json.loads(sys.argv[1])))
