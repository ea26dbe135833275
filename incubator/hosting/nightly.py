"""What a scheduled run decides for itself: its parameters, its sector, and whether it is still wanted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun

from incubator.config.checks import checked_path
from incubator.config.options import Common, Options
from incubator.errors import ConfigError
from incubator.store.reading import read_manifest, run_folders

RUNS_LOOKED_AT = 500


def with_next_sector(options: Common) -> Common:
    if not isinstance(options, Options) or not options.sectors or options.sector_focus or options.resume_dir:
        return options
    out = checked_path("out", options.out)
    return replace(options, sector_focus=_next_sector(options.sectors, out, simulated=options.use_mock))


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


def _next_sector(sectors: Sequence[str], out: Path, *, simulated: bool) -> str | None:
    """The one that has waited longest. By the date, a weekly run would always get the same of seven."""
    waiting = list(dict.fromkeys(filter(None, map(str.strip, sectors))))
    for folder in reversed(run_folders(out)[-RUNS_LOOKED_AT:]):
        if len(waiting) <= 1:
            break
        try:
            manifest = read_manifest(folder)
        except ConfigError:
            continue
        if manifest.simulated == simulated and manifest.settings.kind == "run":
            waiting = [sector for sector in waiting if sector != manifest.settings.pipeline.sector_focus]
    return waiting[0] if waiting else None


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
