"""What a person sees of a run in the Prefect UI, and the UI's Cancel and Pause buttons."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import Any, cast
from urllib.parse import urlsplit
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.states import Suspended
from prefect.utilities.urls import url_for

from incubator.hosting.artifacts import artifact_key
from incubator.report.text import markdown, plain
from incubator.run.run import Run
from incubator.schemas.run import ProgressEvent

# A worker passes a cancel on as a signal, so a deployed run need not ask as often.
POLL_SECONDS, DEPLOYED_POLL_SECONDS = 0.5, 2.0
# Each update of an artifact costs the server about as much as a call does.
SHOW_SECONDS, MOST_SHOWN_AT_ONCE = 2, 8
CANCELLED, PAUSED = "The run was cancelled in Prefect.", "The run was paused in Prefect."
_LEVELS = {
    "run_started": logging.INFO,
    "notice": logging.INFO,
    "venture_progress": logging.INFO,
    "call_retried": logging.INFO,
    "warning": logging.WARNING,
    "call_failed": logging.WARNING,
}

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


def state_of(flow_run_id: UUID) -> State[Any] | None:
    return get_client(sync_client=True).read_flow_run(flow_run_id).state


def is_cancelled(flow_run_id: UUID) -> bool:
    state = state_of(flow_run_id)
    return state is not None and (state.is_cancelling() or state.is_cancelled())


def hold_until_resumed(flow_run_id: UUID) -> None:
    """The UI gives each pause a timeout, after which Prefect would mark the run Failed, with no advice."""
    with suppress(httpx.HTTPError):
        if (state := state_of(flow_run_id)) and state.is_paused():
            message = "Finished calls are kept. Resume goes on from there, at any time."
            held: State[Any] = Suspended(message=message)
            get_client(sync_client=True).set_flow_run_state(flow_run_id, held, force=True)


def page_of(flow_run: FlowRun) -> str:
    """Prefect's own `ui_url` is derived at import, and does not follow a change of server."""
    settings = get_current_settings()
    api_url = (settings.api.url or "").rstrip("/")
    if "ui_url" in settings.model_fields_set or not api_url.endswith("/api"):
        return url_for(flow_run) or ""
    address = urlsplit(api_url.removesuffix("/api"))
    without_password = address._replace(netloc=address.netloc.rpartition("@")[2])
    return f"{without_password.geturl()}/v2/runs/flow-run/{flow_run.id}"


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
                self._obey_the_buttons()
                if last or time.monotonic() - shown_at >= SHOW_SECONDS:
                    # Those that have waited longest come first.
                    for venture in list(self._latest)[: None if last else MOST_SHOWN_AT_ONCE]:
                        self._show(venture, self._latest.pop(venture))
                    shown_at = time.monotonic()
            except (httpx.HTTPError, ObjectNotFound):
                log.debug("The Prefect server did not answer.", exc_info=True)

    def _obey_the_buttons(self) -> None:
        gate = self._run.gate
        if gate.stop_reason or not (state := state_of(self._flow_run_id)):
            return
        if state.is_cancelling() or state.is_cancelled():
            gate.stop(CANCELLED)
        elif state.is_paused() and state.state_details.pause_reschedule:
            # Resume starts the flow run again, which then finds its folder.
            gate.stop(PAUSED)
        elif state.is_failed():
            # As when a pause has timed out.
            gate.stop(f"The run was marked {state.name} in Prefect.")
        else:
            gate.pause(state.is_paused())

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
                key=artifact_key("progress", venture),
                type="progress",
                data=percent,
                description=description,
                flow_run_id=self._flow_run_id,
            )
            self._artifacts[venture] = client.create_artifact(artifact).id

    def _adopt_earlier(self, venture: str) -> None:
        """A retry moves the first attempt's bar on, so that none is left standing halfway."""
        wanted = {
            "key": {"any_": [artifact_key("progress", venture)]},
            "flow_run_id": {"any_": [self._flow_run_id]},
        }
        client = get_client(sync_client=True)
        for artifact in client.read_artifacts(artifact_filter=ArtifactFilter.model_validate(wanted)):
            self._artifacts[venture] = artifact.id
