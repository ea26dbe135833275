"""One run of `on-demand` per sector or thesis, spread over the work pool, and one digest for them all."""

import logging
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from httpx import HTTPStatusError, TransportError
from prefect import flow, get_client, get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import AwaitingRetry, Cancelled, Cancelling, Completed, Failed

from incubator.config.env import load_env
from incubator.config.inputs import read_thesis_text
from incubator.config.options import Options
from incubator.errors import ConfigError
from incubator.flows.rescue import ABANDONED, was_rescued
from incubator.hosting.deployed import deployed, this_flow_run
from incubator.hosting.notify import COHORT_TAG, configured_block, notify
from incubator.hosting.watching import is_cancelled
from incubator.report.cohorts import CohortResult, cohorts_digest, cohorts_markdown
from incubator.report.text import plain, shorten
from incubator.run.signals import handled_by
from incubator.store.files import write_whole
from incubator.store.folder import folder_of_flow_run
from incubator.store.reading import read_run

ON_DEMAND = "incubator/on-demand"
MAX_COHORTS = 100
POLL_SECONDS, SIGNAL_POLL_SECONDS = 2.0, 0.05
# A worker kills a cancelled run after 30 seconds, and the digest is written before that.
WIND_DOWN_SECONDS = 15
RESCUE_EXPECTED_WITHIN = timedelta(minutes=10)


@dataclass
class _Cohort:
    label: str
    parameters: dict[str, Any]
    run: FlowRun | None = None

    @property
    def is_at_work(self) -> bool:
        if not (self.run and (state := self.run.state)):
            return False
        if state.is_crashed() and state.name != ABANDONED:
            return datetime.now(UTC) - state.timestamp < RESCUE_EXPECTED_WITHIN
        return not state.is_final()


@flow(name="incubator-cohorts", persist_result=False)
def cohorts_flow(
    sectors: list[str] | None = None,
    theses: list[str] | None = None,
    budget: float | None = None,
    at_once: int = 4,
    use_mock: bool = False,
    config: str | None = "",
    out: str = "out",
    ideas: str | None = "",
    finalists: int | None = None,
    companies: str | None = "",
    ideas_per_provider: int | None = None,
    max_iterations: int | None = None,
    deliberation_enabled: bool | None = None,
    head_to_head: bool | None = None,
    novelty: bool | None = None,
    panel_size: int | None = None,
    concurrency: int | None = None,
    mock_latency: float | None = None,
    unattended: bool = False,
) -> State[Any]:
    """Runs the incubator once per sector and once per thesis, and writes one digest.

    Args:
        sectors: One cohort works in each of these sectors.
        theses: One cohort works under each of these thesis files, which are on the workers' machines.
        budget: The most that each cohort may spend, in USD. Empty takes the config's, or 25.
        at_once: The most cohorts at work at one time.
        use_mock: Seat four simulated providers. It is free, and all output is labelled as simulated.
        config: The config file. Empty takes pipeline.yaml in the working directory, if there is one.
        out: The folder that holds the runs and the digest. All workers must share it.
        ideas: A file of your own ideas, which every cohort screens.
        finalists: How many of your own ideas get a plan and a pitch in each cohort.
        companies: A portfolio, CRM or directory export in which to look for nearby companies.
        ideas_per_provider: How many ideas each founder proposes. Empty takes the config's, or 5.
        max_iterations: The most rounds of review per plan. Empty takes the config's, or 3.
        deliberation_enabled: Have a lead advisor merge each round's reviews into one brief.
        head_to_head: Have investors also compare ventures in pairs. On, unless the config says otherwise.
        novelty: Set aside ideas that repeat earlier ones. On, unless the config says otherwise.
        panel_size: The most judges per piece of work. Empty lets every other provider judge.
        concurrency: The most calls in flight in each cohort. Empty takes the config's, or 16.
        mock_latency: Seconds that each simulated call takes.
        unattended: Carry on as partial when a provider fails preflight. Scheduled runs always do.
    """
    shared = {name: value for name, value in locals().items() if value not in (None, "")}
    for own in ("sectors", "theses", "at_once"):
        shared.pop(own, None)
    parent = this_flow_run()
    shared["unattended"] = unattended or parent.auto_scheduled

    def conduct() -> State[Any]:
        load_env()
        cohorts = _plan(sectors or [], theses or [], shared, at_once)
        signalled: list[int] = []
        with handled_by(lambda number, _: signalled.append(number)):
            cancelled = _see_through(parent, cohorts, at_once, signalled)
            return _conclude(parent, cohorts, Path(out or "out").expanduser().absolute(), cancelled)

    return deployed(parent, conduct)


def _plan(sectors: list[str], theses: list[str], shared: dict[str, Any], at_once: int) -> list[_Cohort]:
    """Whatever can be refused is refused before the first cohort spends anything."""
    sectors, theses = (list(dict.fromkeys(filter(None, map(str.strip, each)))) for each in (sectors, theses))
    if not 1 <= len(sectors) + len(theses) <= MAX_COHORTS:
        raise ConfigError(
            f'Give 1 to {MAX_COHORTS} sectors or theses in all, as in -p \'sectors=["fintech", "climate"]\'.'
        )
    if at_once < 1:
        raise ConfigError("at_once must be 1 or more.")
    for thesis in theses:
        read_thesis_text(Options(thesis=thesis))
    try:
        get_client(sync_client=True).read_deployment_by_name(ON_DEMAND)
    except ObjectNotFound:
        raise ConfigError(f"Cohorts need the deployment {ON_DEMAND}. Run `prefect deploy --all`.") from None
    return [
        *(_Cohort(sector, shared | {"sector_focus": sector}) for sector in sectors),
        *(_Cohort(thesis, shared | {"thesis": thesis}) for thesis in theses),
    ]


def _see_through(parent: FlowRun, cohorts: list[_Cohort], at_once: int, signalled: list[int]) -> bool:
    """Returns when all have ended or this run must. True if it was cancelled."""
    retry = not was_rescued(parent.id)
    while True:
        told_to_stop = bool(signalled)
        try:
            if is_cancelled(parent.id):
                _cancel(parent, cohorts)
                return True
            _refresh(parent, cohorts)
            for number, cohort in enumerate(cohorts):
                if not (cohort.run or signalled) and sum(other.is_at_work for other in cohorts) < at_once:
                    _start(parent, number, cohort, retry=retry)
            if all(cohort.run and not cohort.is_at_work for cohort in cohorts):
                return False
        except Exception as error:
            if not _is_outage(error):
                raise
            logging.getLogger("incubator").debug("The Prefect server did not answer.", exc_info=True)
        if told_to_stop:
            return False
        next_look = time.monotonic() + POLL_SECONDS
        while not signalled and time.monotonic() < next_look:
            time.sleep(SIGNAL_POLL_SECONDS)


def _is_outage(error: Exception) -> bool:
    return (
        error.response.is_server_error
        if isinstance(error, HTTPStatusError)
        else isinstance(error, TransportError)
    )


def _start(parent: FlowRun, number: int, cohort: _Cohort, *, retry: bool) -> None:
    """On a later attempt this finds the run of the first, and a person's retry also retries that."""
    run: Any = run_deployment(
        ON_DEMAND,
        parameters=cohort.parameters,
        # Prefect forbids some characters in a name.
        flow_run_name="cohort: " + shorten(cohort.label, 60).translate(str.maketrans("/%&<>", "     ")),
        tags=[COHORT_TAG],
        idempotency_key=f"{parent.id}/{number}",
        timeout=0,
    )
    if retry and run.state.is_final() and not run.state.is_completed():
        client = get_client(sync_client=True)
        client.set_flow_run_state(run.id, AwaitingRetry(message="The cohorts run was retried."))
        run = client.read_flow_run(run.id)
    cohort.run = run
    get_run_logger().info(f"{plain(cohort.label)}: {run.state.name}")


def _children(parent: FlowRun) -> list[FlowRun]:
    children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [parent.id]}})
    return get_client(sync_client=True).read_flow_runs(flow_run_filter=children)


def _refresh(parent: FlowRun, cohorts: list[_Cohort]) -> None:
    latest = {run.id: run for run in _children(parent)}
    for cohort in cohorts:
        if before := cohort.run:
            deleted = before.model_copy(update={"state": Cancelled(message="Its flow run was deleted.")})
            cohort.run = now = latest.get(before.id, deleted)
            if now.state_name != before.state_name:
                get_run_logger().info(f"{plain(cohort.label)}: {now.state_name}")


def _cancel(parent: FlowRun, cohorts: list[_Cohort]) -> None:
    client, message = get_client(sync_client=True), "The cohorts run was cancelled."
    for run in _children(parent):
        if run.state and (run.state.is_scheduled() or run.state.is_crashed()):
            client.set_flow_run_state(run.id, Cancelled(message=message), force=True)
        elif run.state and not run.state.is_final():
            client.set_flow_run_state(run.id, Cancelling(message=message))
    deadline = time.monotonic() + WIND_DOWN_SECONDS
    while any(cohort.is_at_work for cohort in cohorts) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        _refresh(parent, cohorts)


def _conclude(parent: FlowRun, cohorts: list[_Cohort], out: Path, cancelled: bool) -> State[Any]:
    logger, results = get_run_logger(), [_result(cohort, out) for cohort in cohorts]
    text = cohorts_markdown(results)
    path = out / f"cohorts_{parent.created:%Y%m%d-%H%M%S}-{str(parent.id)[-8:]}.md"
    try:
        write_whole(path, text)
        digest = cohorts_digest(results, path)
    except OSError as error:
        logger.warning(f"Cannot write {path}: {error.strerror}.")
        digest = cohorts_digest(results, None)
    for problem in notify(lambda: digest, configured_block(parent)):
        logger.warning(problem)
    create_markdown_artifact(cohorts_markdown(results, links=False), key="cohorts")

    summary = f"{digest.title}. {digest.body.splitlines()[-1]}"
    if not any(result.problem for result in results):
        return Completed(message=summary)
    message = f"{summary} To finish the others, retry this run."
    if cancelled:
        return Cancelled(message=message)
    states = {result.state for result in results}
    return Failed(name=states.pop() if states in ({"Refused"}, {"Failed"}) else "Partial", message=message)


def _result(cohort: _Cohort, out: Path) -> CohortResult:
    if not (cohort.run and (state := cohort.run.state)):
        return CohortResult(cohort.label, "Not started", "The cohorts run ended first.", None)
    name, record = state.name or "Unknown", None
    problem = None if state.is_completed() else state.message or "It had not finished."
    try:
        if folder := folder_of_flow_run(out, str(cohort.run.id)):
            record = read_run(folder)
        elif not problem:
            problem = f"Its folder is not in {out}. All workers must share that folder."
    except ConfigError as error:
        problem = problem or str(error)
    return CohortResult(cohort.label, name, problem, record)
