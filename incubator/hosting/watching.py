"""What a person sees of a run in the Prefect UI, and the UI's Cancel button."""

import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import cast
from urllib.parse import urlsplit
from uuid import UUID

from prefect import get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter
from prefect.client.schemas.objects import FlowRun
from prefect.settings import get_current_settings
from prefect.utilities.urls import url_for

from incubator.report.text import markdown, plain
from incubator.run.run import Run
from incubator.schemas.run import ProgressEvent, RunRecord

# A worker passes a cancel on as a signal, so a deployed run need not ask as often.
POLL_SECONDS, DEPLOYED_POLL_SECONDS = 0.5, 2.0
# Each update of an artifact costs the server about as much as a call does.
SHOW_SECONDS, MOST_SHOWN_AT_ONCE = 2, 8
CANCELLED = "The run was cancelled in Prefect."
_LEVELS = {
    "run_started": logging.INFO,
    "notice": logging.INFO,
    "venture_progress": logging.INFO,
    "call_retried": logging.INFO,
    "warning": logging.WARNING,
    "call_failed": logging.WARNING,
}
_TABLE_COLUMNS = (
    "rank",
    "title",
    "founder",
    "score",
    "investors_in",
    "investors_total",
    "funding_ask",
    "status",
)

log = logging.getLogger("incubator")


def log_to_prefect(
    event: ProgressEvent, logger: "logging.Logger | logging.LoggerAdapter[logging.Logger]"
) -> None:
    if level := _LEVELS.get(event.type):
        venture = event.data.get("venture")
        logger.log(level, plain(f"{venture}: {event.message}" if venture else event.message))


@contextmanager
def watch(run: Run, flow_run: FlowRun) -> Iterator[None]:
    """All talk with the server is on one thread of its own, so no call ever waits for it."""
    watcher = _Watcher(run, flow_run.id)
    pause = DEPLOYED_POLL_SECONDS if flow_run.deployment_id else POLL_SECONDS
    run.events.listen(watcher.note)
    thread = threading.Thread(target=copy_context().run, args=(watcher.loop, pause), daemon=True)
    thread.start()
    try:
        yield
    finally:
        watcher.finished.set()
        thread.join()


def is_cancelled(flow_run_id: UUID) -> bool:
    state = get_client(sync_client=True).read_flow_run(flow_run_id).state
    return state is not None and (state.is_cancelling() or state.is_cancelled())


def page_of(flow_run: FlowRun) -> str:
    """Prefect's own `ui_url` is derived at import, and does not follow a change of server."""
    settings = get_current_settings()
    api_url = (settings.api.url or "").rstrip("/")
    if "ui_url" in settings.model_fields_set or not api_url.endswith("/api"):
        return url_for(flow_run) or ""
    address = urlsplit(api_url.removesuffix("/api"))
    without_password = address._replace(netloc=address.netloc.rpartition("@")[2])
    return f"{without_password.geturl()}/v2/runs/flow-run/{flow_run.id}"


def publish(record: RunRecord) -> None:
    """The portfolio as a table artifact, and each memo as a Markdown one."""
    from incubator.report.memo import memo_markdown
    from incubator.report.tables import portfolio_rows

    label = "Simulated. " if record.manifest.simulated else ""
    rows = [{key: row[key] for key in _TABLE_COLUMNS} for row in portfolio_rows(record, markdown)]
    try:
        description = f"{label}Models' opinions, unchecked. The report is in {markdown(str(record.folder))}"
        create_table_artifact(rows, key="portfolio", description=description)
        for venture in record.ventures:
            if venture.idea:
                memo, title = memo_markdown(record, venture, links=False), markdown(venture.idea.title)
                create_markdown_artifact(memo, key=_key("memo", venture.name), description=label + title)
    except Exception as error:
        get_run_logger().warning(f"The artifacts could not be published: {error}")


class _Watcher:
    def __init__(self, run: Run, flow_run_id: UUID) -> None:
        self.finished = threading.Event()
        self._run = run
        self._flow_run_id = flow_run_id
        self._latest: dict[str, ProgressEvent] = {}
        self._artifacts: dict[str, UUID] = {}

    def note(self, event: ProgressEvent) -> None:
        if event.type == "venture_progress":
            self._latest[event.data["venture"]] = event

    def loop(self, pause: float) -> None:
        last, shown_at = False, time.monotonic()
        while not last:
            last = self.finished.wait(pause)
            try:
                self._look_for_cancel()
                if last or time.monotonic() - shown_at >= SHOW_SECONDS:
                    # Those that have waited longest come first.
                    for venture in list(self._latest)[: None if last else MOST_SHOWN_AT_ONCE]:
                        self._show(venture, self._latest.pop(venture))
                    shown_at = time.monotonic()
            except Exception:
                log.debug("The Prefect server did not answer.", exc_info=True)

    def _look_for_cancel(self) -> None:
        if not self._run.gate.stop_reason and is_cancelled(self._flow_run_id):
            self._run.gate.stop(CANCELLED)

    def _show(self, venture: str, event: ProgressEvent) -> None:
        client, percent = get_client(sync_client=True), round(100 * cast(float, event.data["fraction"]), 1)
        label = " (simulated)" if self._run.settings.simulated else ""
        description = markdown(f"{event.message}{label}")
        if venture not in self._artifacts and self._run.setup.resume_dir:
            self._adopt_earlier(venture)
        if venture in self._artifacts:
            client.update_artifact(
                self._artifacts[venture], ArtifactUpdate(data=percent, description=description)
            )
        else:
            artifact = ArtifactCreate(
                key=_key("progress", venture),
                type="progress",
                data=percent,
                description=description,
                flow_run_id=self._flow_run_id,
            )
            self._artifacts[venture] = client.create_artifact(artifact).id

    def _adopt_earlier(self, venture: str) -> None:
        """A retry moves the first attempt's bar on, so that none is left standing halfway."""
        wanted = {"key": {"any_": [_key("progress", venture)]}, "flow_run_id": {"any_": [self._flow_run_id]}}
        client = get_client(sync_client=True)
        for artifact in client.read_artifacts(artifact_filter=ArtifactFilter.model_validate(wanted)):
            self._artifacts[venture] = artifact.id


def _key(kind: str, venture: str) -> str:
    return f"{kind}-{re.sub('[^a-z0-9]', '-', venture.lower())}"
