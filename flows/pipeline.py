"""The top flow, which the `on-demand` and `nightly` deployments run."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Completed, Failed

from incubator.config.file import find_config, read_config
from incubator.config.options import Options
from incubator.errors import ConfigError
from incubator.flows.notify import notify
from incubator.flows.stages import run_stages
from incubator.flows.watching import is_cancelled, log_to_prefect, publish, watch
from incubator.report.digest import refusal_digest, run_digest
from incubator.report.text import money, plain
from incubator.runtime.closing import close_run
from incubator.runtime.events import Events
from incubator.runtime.opening import open_run, resolve
from incubator.runtime.run import Run, current_run
from incubator.runtime.signals import stop_on_signals
from incubator.tasks.lanes import ProviderLanes


@flow(name="incubator", task_runner=ProviderLanes(), persist_result=False)
def incubator_flow(
    sector_focus: str | None = None,
    budget: float | None = None,
    ideas: str | None = None,
    finalists: int | None = None,
    thesis: str | None = None,
    companies: str | None = None,
    use_mock: bool = False,
    config: str | None = None,
    out: str = "out",
    resume_dir: str | None = None,
    ideas_per_provider: int | None = None,
    max_iterations: int | None = None,
    deliberation_enabled: bool | None = None,
    head_to_head: bool | None = None,
    novelty: bool | None = None,
    panel_size: int | None = None,
    roles_config: dict[str, list[str]] | None = None,
    concurrency: int | None = None,
    retry_max: int | None = None,
    skip_preflight: bool = False,
    local_model: str | None = None,
    mock_latency: float | None = None,
    description_column: str | None = None,
    name_column: str | None = None,
    companies_description_column: str | None = None,
    companies_name_column: str | None = None,
    sectors: list[str] | None = None,
    unattended: bool = False,
) -> State[Any]:
    """Models propose startups, review each other's plans, pitch and invest. The result is a ranked report.

    Args:
        sector_focus: The sector that every role works in, such as fintech.
        budget: The most that this run may spend, in USD. Empty takes the config's, or 25.
        ideas: A file of your own ideas to screen, on the worker's machine. Empty lets founders propose them.
        finalists: How many of your own ideas get a plan and a pitch. Empty is one per founder.
        thesis: A text or Markdown file with the fund's thesis, on the worker's machine.
        companies: A portfolio, CRM or directory export in which to look for nearby companies.
        use_mock: Seat four simulated providers. It is free, and all output is labelled as simulated.
        config: The config file. Empty takes pipeline.yaml in the working directory, if there is one.
        out: The folder that holds the runs, the ledger and the index page.
        resume_dir: The folder of a partial run to finish. Finished calls are not paid for again.
        ideas_per_provider: How many ideas each founder proposes. Empty takes the config's, or 5.
        max_iterations: The most rounds of review per plan. Empty takes the config's, or 3.
        deliberation_enabled: Have a lead advisor merge each round's reviews into one brief.
        head_to_head: Have investors also compare ventures in pairs. On, unless the config says otherwise.
        novelty: Set aside ideas that repeat earlier ones. On, unless the config says otherwise.
        panel_size: The most judges per piece of work. Empty lets every other provider judge.
        roles_config: Which providers are founders, advisors and investors. A role left out goes to everyone.
        concurrency: The most calls in flight in the whole run. Empty takes the config's, or 16.
        retry_max: Attempts per call while the reply is unusable. Empty takes the config's, or 3.
        skip_preflight: Start without first sending each provider one tiny request.
        local_model: Run on the embedded model: auto, a hub name or a GGUF file.
        mock_latency: Seconds that each simulated call takes.
        description_column: The column of the ideas file that holds the description, if it is ambiguous.
        name_column: The column of the ideas file that holds the name, if it is ambiguous.
        companies_description_column: The description column of the companies file, if it is ambiguous.
        companies_name_column: The name column of the companies file, if it is ambiguous.
        sectors: Sectors to take in turn, one per day, when sector_focus is empty.
        unattended: Carry on as a partial run when a provider fails preflight. Scheduled runs always do.
    """
    parameters = dict(locals())
    context = FlowRunContext.get()
    assert context and context.flow_run
    flow_run, log = context.flow_run, partial(log_to_prefect, logger=get_run_logger())
    if run := current_run.get(None):
        # `incubator run` has opened the run already, while the server was starting.
        if run.watched:
            run.events.listen(log, replay=True)
        return _conduct(run, flow_run)

    del parameters["sectors"], parameters["unattended"]
    options = Options(**parameters)
    if sectors and not sector_focus and not resume_dir:
        day = flow_run.expected_start_time.toordinal() if flow_run.expected_start_time else 0
        options = replace(options, sector_focus=sectors[day % len(sectors)])
    try:
        with open_run(
            resolve(options, str(flow_run.id)),
            Events(log),
            probe=not skip_preflight,
            unattended=unattended or flow_run.auto_scheduled,
            flow_run_id=str(flow_run.id),
        ) as run:
            return _conduct(run, flow_run)
    except ConfigError as error:
        return _refuse(options, str(error))


def _conduct(run: Run, flow_run: FlowRun) -> State[Any]:
    # Entered here, since Prefect puts in its own SIGTERM handler as a flow starts.
    with stop_on_signals(run):
        if run.watched:
            run.save_manifest(flow_run_id=str(flow_run.id))
        with watch(run, flow_run.id) if run.watched else nullcontext():
            run_stages(run)
        record = close_run(run)
        if not run.was_complete:
            for problem in notify(partial(run_digest, record), run.settings.pipeline.notify_block):
                run.warn(problem)
        if run.watched:
            publish(record)

    manifest = record.manifest
    summary = f"{'Simulated. ' * manifest.simulated}{money(manifest.cost_usd, manifest.unconfirmed_usd)}."
    if manifest.status == "complete":
        return Completed(message=f"{summary} The report is in {record.folder}")
    first = manifest.missing[0]
    cause = plain(manifest.stop_reason or f"Missing: {first.what}. {first.why}")
    message = f"{cause} {summary} To finish, retry this run or: {run.resume_command}"
    if run.watched and is_cancelled(flow_run.id):
        return Cancelled(message=message)
    # Of the failed type, so that the UI offers Retry and automations on failure fire.
    return Failed(name="Partial" if manifest.status == "partial" else "Failed", message=message)


def _refuse(options: Options, message: str) -> State[Any]:
    logger = get_run_logger()
    logger.error(message)
    try:
        block = read_config(find_config(options.config)).pipeline.notify_block
    except ConfigError:
        block = None
    for problem in notify(partial(refusal_digest, message), block):
        logger.warning(problem)
    return Failed(name="Refused", message=message)
