"""The cards on a run's Artifacts tab: the link to its report, its ranking and its memos."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
from prefect import get_client, get_run_logger
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.filters import ArtifactFilter
from prefect.client.schemas.objects import FlowRun
from prefect.settings import get_current_settings

from incubator.hosting.reports import shared_address
from incubator.hosting.served import find_served
from incubator.schemas.run import FolderRecord
from incubator.store import layout


def replace_cards(flow_run: FlowRun, cards: Sequence[tuple[str, str, str]]) -> None:
    """Each is a key, a description and Markdown. Those of an earlier attempt at this flow run go."""
    client = get_client(sync_client=True)
    earlier = {"flow_run_id": {"any_": [flow_run.id]}, "type": {"not_any_": ["progress"]}}
    try:
        if flow_run.run_count > 1:
            for artifact in client.read_artifacts(artifact_filter=ArtifactFilter.model_validate(earlier)):
                client.delete_artifact(artifact.id)
        for key, description, text in cards:
            card = {"key": key, "description": description, "data": text, "flow_run_id": flow_run.id}
            client.create_artifact(ArtifactCreate.model_validate(card | {"type": "markdown"}))
    except httpx.HTTPError as error:
        get_run_logger().warning(f"The artifacts could not be published ({type(error).__name__}).")


def report_link(record: FolderRecord) -> str:
    """A browser follows no link from a web page to a file, so `incubator serve` serves its runs' folders."""
    served = find_served()
    if served and served.api_url == get_current_settings().api.url:
        with suppress(OSError):
            if origin := record.manifest.settings.origin:
                shared_address(Path(origin.folder).parent)
            out = shared_address(record.folder.parent)
            return f"{served.url}{out}/{quote(record.folder.name)}/{layout.REPORT}"
    return (record.folder / layout.REPORT).as_uri()


def artifact_key(kind: str, venture: str) -> str:
    return f"{kind}-{re.sub('[^a-z0-9]', '-', venture.lower())}"
