"""Everything around the process in a top flow: the form, opening and closing the run, and the final state."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from contextvars import copy_context
from functools import partial
from typing import Any

import httpx
from prefect import Flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import Pause
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Failed

from incubator.calls.events import Events
from incubator.config.options import Common, Deployed
from incubator.errors import ConfigError
from incubator.hosting import internals
from incubator.hosting.artifacts import replace_cards, report_link
from incubator.hosting.deployed import deployed, this_flow_run, with_form
from incubator.hosting.nightly import with_next_sector
from incubator.hosting.notify import is_cohort, notify
from incubator.hosting.recovery import close_out, close_out_earlier_attempt
from incubator.hosting.shared_limits import share_limits
from incubator.hosting.watching import PAUSED, log_to_prefect, page_of, state_of, watch
from incubator.report.advice import advice
from incubator.report.text import money, plain
from incubator.run.closing import close_run
from incubator.run.opening import open_run, resolve
from incubator.run.run import Run, current_run
from incubator.run.signals import stop_on_signals
from incubator.schemas.run import FolderRecord
from incubator.tasks.runner import ProviderLanes

SIGNAL_CHECK_SECONDS = 0.05

Process = Callable[[Any], object]


def top_flow(name: str, form: type[Common]) -> Callable[[Process], Flow[..., State[Any]]]:
    """Like `@flow`. Its parameters are the fields of `form`, and the process gets its job's start."""

    def decorate(process: Process) -> Flow[..., State[Any]]:
        def body(**parameters: Any) -> State[Any]:
            if run := current_run.get(None):
                return _join(process, run)
            return deployed(form, parameters, partial(_open, process))

        function = with_form(body, process, form)
        return Flow(
            function,
            name=name,
            task_runner=ProviderLanes(),
            persist_result=False,
            # Only a bug's exception is ever written there. Naming a place saves asking the server for one.
            result_storage=get_current_settings().results.local_storage_path,
            retries=0,
        )

    return decorate


def _join(process: Process, run: Run) -> State[Any]:
    """`incubator run` and `run_pipeline` open the run themselves, so that a refusal needs no Prefect."""
    flow_run = this_flow_run()
    if run.watched:
        if page := page_of(flow_run):
            run.events.notice(f"Watch it at {page}")
        run.events.listen(partial(log_to_prefect, logger=get_run_logger()), replay=True)
    share_limits(run)
    return _see_through(process, run, flow_run)


def _open(process: Process, options: Common, flow_run: FlowRun) -> State[Any]:
    setup = resolve(with_next_sector(options), str(flow_run.id))
    if (kind := setup.settings.kind) != options.kind:
        raise ConfigError(f"{setup.resume_dir} is a folder of `incubator {kind}`. Resume it with that.")
    with open_run(
        setup,
        Events(partial(log_to_prefect, logger=get_run_logger())),
        probe=not options.skip_preflight,
        unattended=isinstance(options, Deployed) and options.unattended,
        flow_run_id=str(flow_run.id),
        before_preflight=share_limits,
    ) as run:
        return _see_through(process, run, flow_run)


def _see_through(process: Process, run: Run, flow_run: FlowRun) -> State[Any]:
    # Entered here, since Prefect puts in its own SIGTERM handler as a flow starts.
    with stop_on_signals(run):
        if run.watched:
            if run.manifest.flow_run_id:
                close_out_earlier_attempt(run.manifest.flow_run_id, flow_run.id)
            run.save_manifest(flow_run_id=str(flow_run.id))
        with (
            watch(run, flow_run) if run.watched else nullcontext(),
            internals.shortcuts(watched=run.watched),
        ):
            record = close_run(run, _off_the_main_thread(process, run))
        if not (run.was_complete or is_cohort(flow_run)):
            for problem in notify(
                partial(run.job.reports.digest, record), run.settings.pipeline.notify_block
            ):
                run.warn(problem)
        if run.watched:
            replace_cards(flow_run, run.job.reports.cards(record, report_link(record)))
    return _ending(run, record, flow_run)


def _off_the_main_thread(process: Process, run: Run) -> object:
    """There, each subflow would put Prefect's SIGTERM handler in place of the run's own."""
    with ThreadPoolExecutor(1) as aside:
        working = aside.submit(copy_context().run, process, run.job.start(run))
        try:
            # A signal that lands on another thread is handled only once this one wakes.
            while wait([working], SIGNAL_CHECK_SECONDS).not_done:
                pass
            return working.result()
        except Pause:
            # Prefect raises this wherever work is about to start, and leaves the stages as they are.
            run.gate.stop(PAUSED)
            close_out(this_flow_run().id, lambda: Cancelled(message=PAUSED))
            raise
        except BaseException as error:
            run.cut_short(error)
            raise


def _ending(run: Run, record: FolderRecord, flow_run: FlowRun) -> State[Any]:
    manifest, asked = record.manifest, None
    # The report is written, so a server that does not answer now changes nothing about it.
    with suppress(httpx.HTTPError):
        asked = state_of(flow_run.id) if run.watched else None
    if asked and asked.is_paused() and asked.state_details.pause_reschedule:
        raise Pause(state=asked)
    message = f"{'Simulated. ' * manifest.simulated}{money(manifest.cost_usd, manifest.unconfirmed_usd)}."
    if way_on := advice(manifest, record.folder):
        first = manifest.missing[0]
        cause = plain(manifest.stop_reason or f"Missing: {first.what}. {first.why}")
        message = f"{cause} {message} {way_on}"
        if flow_run.deployment_id:
            again = f"start on-demand with resume_dir={record.folder} and budget={way_on.budget}"
            message += f" (In Prefect: {again if way_on.budget else 'retry this run'}.)"
    else:
        message += f" The report is in {record.folder}"
    if asked and (asked.is_cancelling() or asked.is_cancelled()):
        # Prefect lets a run that is being cancelled end in no other state.
        return Cancelled(message=message)
    if manifest.status == "complete":
        return Completed(message=message)
    # Of the failed type, so that the UI offers Retry and automations on failure fire.
    return Failed(name=manifest.status.title(), message=message)
