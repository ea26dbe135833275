"""What a scheduled run decides for itself: its parameters, and whether it is still wanted."""

from datetime import UTC, datetime
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun


def scheduled_parameters(run: FlowRun, given: dict[str, Any]) -> dict[str, Any]:
    """The UI saves a schedule with a null for each blank in its form, which hides the deployment's value."""
    assert run.deployment_id
    client = get_client(sync_client=True)
    own = client.read_deployment(run.deployment_id).parameters
    hidden = {name: own[name] for name, value in given.items() if value is None and name in own}
    if hidden:
        run.parameters |= hidden
        client.update_flow_run(run.id, parameters=run.parameters)
    return given | hidden | {"unattended": True}


def is_superseded(run: FlowRun) -> bool:
    """A worker that takes one run at a time would get through every missed night without a collision."""
    if not run.auto_scheduled or run.run_count > 1:
        return False
    due = {
        "id": {"not_any_": [run.id]},
        "deployment_id": {"any_": [run.deployment_id]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"after_": run.expected_start_time, "before_": datetime.now(UTC)},
    }
    later = get_client(sync_client=True).read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(due))
    return any(other.auto_scheduled and other.parameters == run.parameters for other in later)
