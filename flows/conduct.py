"""The body of the top flow, for a run that is open: the stages, the report and the final state."""

from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import httpx
from prefect.client.schemas.objects import FlowRun, State
from prefect.states import Cancelled, Completed, Failed

from incubator.flows.stages import run_stages
from incubator.hosting.notify import is_cohort, notify
from incubator.hosting.watching import is_cancelled, publish, watch
from incubator.report.digest import run_digest
from incubator.report.text import money, plain
from incubator.run.closing import close_run
from incubator.run.run import Run
from incubator.run.signals import stop_on_signals
from incubator.tasks.reporting import report_tasks


def conduct(run: Run, flow_run: FlowRun) -> State[Any]:
    # Entered here, since Prefect puts in its own SIGTERM handler as a flow starts.
    with stop_on_signals(run):
        if run.watched:
            if run.manifest.flow_run_id:
                from incubator.flows.rescue import close_out_earlier_attempt

                close_out_earlier_attempt(run.manifest.flow_run_id, flow_run.id)
            run.save_manifest(flow_run_id=str(flow_run.id))
        with watch(run, flow_run) if run.watched else nullcontext(), report_tasks(watched=run.watched):
            run_stages(run)
        record = close_run(run)
        if not (run.was_complete or is_cohort(flow_run)):
            for problem in notify(partial(run_digest, record), run.settings.pipeline.notify_block):
                run.warn(problem)
        if run.watched:
            publish(record)

    manifest = record.manifest
    summary = f"{'Simulated. ' * manifest.simulated}{money(manifest.cost_usd, manifest.unconfirmed_usd)}."
    cancelled = False
    # The report is written, so a server that does not answer now changes nothing about it.
    with suppress(httpx.HTTPError):
        cancelled = run.watched and is_cancelled(flow_run.id)
    if manifest.status == "complete":
        # Prefect lets a run that is being cancelled end in no other state.
        return (Cancelled if cancelled else Completed)(message=f"{summary} The report is in {record.folder}")
    first = manifest.missing[0]
    cause = plain(manifest.stop_reason or f"Missing: {first.what}. {first.why}")
    way_on = ", retry this run or" if flow_run.deployment_id else ""
    message = f"{cause} {summary} To finish{way_on}: {run.resume_command}"
    if cancelled:
        return Cancelled(message=message)
    # Of the failed type, so that the UI offers Retry and automations on failure fire.
    return Failed(name="Partial" if manifest.status == "partial" else "Failed", message=message)
