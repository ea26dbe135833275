"""What every top flow shares: its form, opening its run under Prefect's eye, and its final state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import httpx
from prefect import Flow, flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Pause
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Failed

from incubator.calls.events import Events
from incubator.config.options import Common
from incubator.config.resolve import Setup
from incubator.errors import ConfigError
from incubator.hosting.artifacts import replace_cards, report_link
from incubator.hosting.deployed import deployed, this_flow_run, with_form
from incubator.hosting.notify import is_cohort, notify
from incubator.hosting.recovery import close_out, close_out_earlier_attempt
from incubator.hosting.shared_limits import share_limits
from incubator.hosting.stages import server_failure
from incubator.hosting.watching import PAUSED, hold_until_resumed, log_to_prefect, page_of, state_of, watch
from incubator.report.advice import advice
from incubator.report.text import money, plain
from incubator.run.jobs.base import Job
from incubator.run.opening import open_run, resolve, with_local_models
from incubator.run.run import Run
from incubator.tasks.runner import ProviderLanes


@dataclass
class Launch:
    """What a top flow is started with, and how that went."""

    setup: Setup
    events: Events
    watched: bool = True
    """False on a private server, which has no UI."""
    run: Run | None = None
    refusal: ConfigError | None = None
    reported: bool = False
    """True once the flow has got to its end."""

    @contextmanager
    def open_run(self, job: Job) -> Iterator[Run]:
        """Takes the folder and tests the providers. However the block ends, what exists is reported."""
        flow_run = this_flow_run()
        with open_run(job, self.events, before_preflight=self._take) as run:
            if self.watched:
                if run.manifest.flow_run_id:
                    close_out_earlier_attempt(run.manifest.flow_run_id, flow_run.id)
                run.save_manifest(flow_run_id=str(flow_run.id))
            try:
                with watch(run, flow_run) if self.watched else nullcontext():
                    yield run
            except Pause:
                # Prefect raises this wherever work is about to start, and leaves the stages as they are.
                run.gate.stop(PAUSED)
                close_out(flow_run.id, lambda: Cancelled(message=PAUSED))
                raise
            except httpx.HTTPError as error:
                run.gate.stop(server_failure(error))
                raise
            self.reported = True
            _announce(run, flow_run)

    def _take(self, run: Run) -> None:
        self.run, run.watched = run, self.watched
        share_limits(run)


# Set by a command or a Python function, which has read its settings before Prefect was loaded.
launched_here: ContextVar[Launch | None] = ContextVar("launched_here", default=None)

Process = Callable[[Launch], State[Any]]


def top_flow(name: str, *, form: type[Common]) -> Callable[[Process], Flow[..., State[Any]]]:
    """Makes a Prefect flow with the fields of `form` as parameters, which the function gets as a `Launch`."""

    def decorate(process: Process) -> Flow[..., State[Any]]:
        def body(**parameters: Any) -> State[Any]:
            if not (launch := launched_here.get()):
                return deployed(form, parameters, lambda *given: _start(process, _deployed_launch(*given)))
            try:
                return _start(process, launch)
            except ConfigError as error:
                launch.refusal = error
                return Failed(name="Refused", message=str(error))

        return flow(
            name=name,
            task_runner=ProviderLanes(),
            persist_result=False,
            # Only a bug's exception is ever written there. Naming a place saves asking the server for one.
            result_storage=Path(get_current_settings().results.local_storage_path),
            retries=0,
        )(with_form(body, process, form))

    return decorate


def _deployed_launch(options: Common, flow_run: FlowRun) -> Launch:
    setup = resolve(options, str(flow_run.id))
    if (kind := setup.settings.kind) != options.kind:
        raise ConfigError(f"{setup.resume_dir} is a folder of `incubator {kind}`. Resume it with that.")
    return Launch(setup, Events())


def _start(process: Process, launch: Launch) -> State[Any]:
    events, flow_run = launch.events, this_flow_run()
    if launch.watched:
        if not flow_run.deployment_id and (page := page_of(flow_run)):
            events.notice(f"Watch it at {page}")
        events.listen(partial(log_to_prefect, logger=get_run_logger()))
    for notice in launch.setup.notices:
        events.notice(notice)
    launch.setup = with_local_models(launch.setup, events.notice)
    try:
        return process(launch)
    except Pause:
        hold_until_resumed(flow_run.id)
        raise


def _announce(run: Run, flow_run: FlowRun) -> None:
    assert run.record
    summary = cache(partial(run.job.reports.summarise, run.record))
    # Whoever asks a question is waiting for the answer, and needs no message.
    if not (run.was_complete or is_cohort(flow_run) or run.settings.kind == "ask"):
        for problem in notify(lambda: summary().digest(), run.settings.pipeline.notify_block):
            run.warn(problem)
    if run.watched:
        replace_cards(flow_run, summary().cards(report_link(run.record)))


def final_state(run: Run) -> State[Any]:
    """How Prefect shows the end of a run that has been reported."""
    manifest, folder, flow_run, asked = run.manifest, run.folder.path, this_flow_run(), None
    # The report is written, so a server that does not answer now changes nothing about it.
    with suppress(httpx.HTTPError):
        asked = state_of(flow_run.id) if run.watched else None
    if asked and asked.is_paused() and asked.state_details.pause_reschedule:
        raise Pause(state=asked)
    message = f"{'Simulated. ' * manifest.simulated}{money(manifest.cost_usd, manifest.unconfirmed_usd)}."
    if way_on := advice(manifest, folder):
        first = manifest.missing[0]
        cause = plain(manifest.stop_reason or f"Missing: {first.what}. {first.why}")
        message = f"{cause} {message} {way_on}"
        if flow_run.deployment_id:
            again = f"start on-demand with resume_dir={folder} and budget={way_on.budget}"
            message += f" (In Prefect: {again if way_on.budget else 'retry this run'}.)"
    else:
        message += f" The report is in {folder}"
    if asked and (asked.is_cancelling() or asked.is_cancelled()):
        # Prefect lets a run that is being cancelled end in no other state.
        return Cancelled(message=message)
    if manifest.status == "complete":
        return Completed(message=message)
    # Of the failed type, so that the UI offers Retry and automations on failure fire.
    return Failed(name=manifest.status.title(), message=message)
