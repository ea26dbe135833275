"""The top flow, which the `on-demand` and `nightly` deployments run."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State

from incubator.calls.events import Events
from incubator.config.checks import check_options
from incubator.config.options import Options
from incubator.flows.conduct import conduct
from incubator.hosting.deployed import deployed, this_flow_run
from incubator.hosting.nightly import next_sector
from incubator.hosting.shared_limits import share_limits
from incubator.hosting.watching import log_to_prefect
from incubator.run.opening import open_run, resolve
from incubator.tasks.runner import ProviderLanes


@flow(name="incubator", task_runner=ProviderLanes(), persist_result=False)
def incubator_flow(
    sector_focus: str | None = "",
    budget: float | None = None,
    ideas: str | None = "",
    finalists: int | None = None,
    thesis: str | None = "",
    companies: str | None = "",
    use_mock: bool = False,
    config: str | None = "",
    out: str = "out",
    resume_dir: str | None = "",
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
    local_model: str | None = "",
    mock_latency: float | None = None,
    description_column: str | None = "",
    name_column: str | None = "",
    companies_description_column: str | None = "",
    companies_name_column: str | None = "",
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
        sectors: Sectors to take in turn, one per run, when sector_focus is empty.
        unattended: Carry on as a partial run when a provider fails preflight. Scheduled runs always do.
    """
    # Text defaults to "", for which the UI's form shows a box to type in.
    given = {name: value for name, value in locals().items() if value != ""}
    flow_run, log = this_flow_run(), partial(log_to_prefect, logger=get_run_logger())

    def open_and_conduct() -> State[Any]:
        options = Options(**{name: given[name] for name in given.keys() - {"sectors", "unattended"}})
        if sectors and not sector_focus and not resume_dir:
            check_options(options)
            sector = next_sector(sectors, Path(options.out).expanduser(), simulated=use_mock)
            options = replace(options, sector_focus=sector)
        with open_run(
            resolve(options, str(flow_run.id)),
            Events(log),
            probe=not skip_preflight,
            unattended=unattended or flow_run.auto_scheduled,
            flow_run_id=str(flow_run.id),
            before_preflight=share_limits,
        ) as run:
            return conduct(run, flow_run)

    return deployed(flow_run, open_and_conduct)
