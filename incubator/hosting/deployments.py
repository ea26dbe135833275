"""The deployments of `incubator serve`. prefect.yaml says the same for a work pool."""

from typing import Any

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.events.schemas.deployment_triggers import DeploymentEventTrigger
from prefect.schedules import Schedule
from prefect.types.entrypoint import EntrypointType

from incubator.flows.cohorts import cohorts_flow
from incubator.flows.pipeline import incubator_flow
from incubator.flows.rescue import ABANDONED, HEARTBEAT, rescue_flow

# The shortest interval that Prefect allows. A false alarm is harmless, so two missed beats are enough.
HEARTBEAT_SECONDS, SILENCE_SECONDS = 30, 70
_ENDINGS = ("Completed", "Partial", "Failed", "Refused", "Cancelled", "Skipped", "Crashed", ABANDONED)


def deployments(
    shared: dict[str, Any], schedule: Schedule | None, sectors: list[str]
) -> list[RunnerDeployment]:
    def define(flow: Any, name: str, **details: Any) -> RunnerDeployment:
        return RunnerDeployment.from_flow(flow, name, entrypoint_type=EntrypointType.MODULE_PATH, **details)

    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    return [
        define(incubator_flow, "on-demand", parameters=shared),
        define(
            incubator_flow,
            "nightly",
            parameters=shared | {"unattended": True, "sectors": sectors},
            schedules=[schedule] if schedule else [],
            concurrency_limit=alone,
        ),
        define(cohorts_flow, "cohorts", parameters=shared),
        define(rescue_flow, "rescue", triggers=_rescue_triggers()),
    ]


def _rescue_triggers() -> list[DeploymentEventTrigger]:
    def trigger(name: str, flows: list[str], **when: Any) -> DeploymentEventTrigger:
        related = [
            {"prefect.resource.role": "flow", "prefect.resource.name": flows},
            {"prefect.resource.role": "deployment"},
        ]
        common = {
            "name": name,
            "match": {"prefect.resource.id": "prefect.flow-run.*"},
            "match_related": related,
            "for_each": ["prefect.resource.id"],
            "parameters": {"resource": "{{ event.resource.id }}"},
        }
        return DeploymentEventTrigger.model_validate(common | when)

    flows = [incubator_flow.name, cohorts_flow.name]
    return [
        # Not the rescue's own crashes, which could go on for ever.
        trigger("incubator: a run crashed", flows, expect=["prefect.flow-run.Crashed"]),
        trigger(
            "incubator: a run fell silent",
            [*flows, rescue_flow.name],
            posture="Proactive",
            within=SILENCE_SECONDS,
            after=["prefect.flow-run.Pending", HEARTBEAT],
            expect=[HEARTBEAT, *(f"prefect.flow-run.{name}" for name in _ENDINGS)],
        ),
    ]
