"""The deployments of `incubator serve`: those of prefect.yaml, with the command's flags and no work pool."""

from collections.abc import Mapping
from importlib import import_module
from importlib.resources import files
from typing import Any

import yaml
from prefect.client.schemas.objects import ConcurrencyLimitConfig
from prefect.deployments.runner import RunnerDeployment
from prefect.events.schemas.deployment_triggers import DeploymentEventTrigger
from prefect.schedules import Schedule
from prefect.types.entrypoint import EntrypointType

# As in prefect.yaml: the shortest interval that Prefect allows.
HEARTBEAT_SECONDS = 30


def deployments(
    shared: dict[str, Any], schedules: Mapping[str, Schedule | None], sectors: list[str]
) -> list[RunnerDeployment]:
    """`schedules` is by flow name, for that flow's `nightly`."""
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
