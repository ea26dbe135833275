"""Starts the cohorts as runs of `on-demand`, follows them on the server, and reports on them all."""

import logging
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from httpx import HTTPStatusError, TransportError
from prefect import get_client, get_run_logger
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import AwaitingRetry, Cancelled, Cancelling, Completed, Failed

from incubator.config.env import load_env
from incubator.config.inputs import read_thesis_text
from incubator.config.options import CohortOptions, Options, options_of
from incubator.errors import ConfigError
from incubator.hosting.artifacts import replace_cards
from incubator.hosting.notify import COHORT_TAG, notify_for
from incubator.hosting.recovery import ABANDONED, was_rescued
from incubator.hosting.watching import is_cancelled
from incubator.report.cohorts import CohortResult, cohorts_digest, cohorts_markdown
from incubator.report.text import plain, shorten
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
class Cohort:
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


def plan_cohorts(options: CohortOptions) -> list[Cohort]:
    """Whatever can be refused is refused before the first cohort spends anything."""
    load_env()
    given = (options.sectors or [], options.theses or [])
    sectors, theses = (list(dict.fromkeys(filter(None, map(str.strip, each)))) for each in given)
    values = {each.name: getattr(options, each.name) for each in options_of(Options, in_form=True)}
    shared = {name: value for name, value in values.items() if value is not None and name != "sectors"}
    if options.resume_dir:
        raise ConfigError("resume_dir names one run. To finish cohorts, retry the run that started them.")
    if not 1 <= len(sectors) + len(theses) <= MAX_COHORTS:
        raise ConfigError(
            f'Give 1 to {MAX_COHORTS} sectors or theses in all, as in -p \'sectors=["fintech", "climate"]\'.'
        )
    if options.at_once < 1:
        raise ConfigError("at_once must be 1 or more.")
    for thesis in theses:
        read_thesis_text(Options(thesis=thesis))
    try:
        get_client(sync_client=True).read_deployment_by_name(ON_DEMAND)
    except ObjectNotFound:
        raise ConfigError(f"Cohorts need the deployment {ON_DEMAND}. Run `prefect deploy --all`.") from None
    return [
        *(Cohort(sector, shared | {"sector_focus": sector}) for sector in sectors),
        *(Cohort(thesis, shared | {"thesis": thesis}) for thesis in theses),
    ]


def follow_cohorts(parent: FlowRun, cohorts: list[Cohort], at_once: int, signalled: list[int]) -> bool:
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


def _start(parent: FlowRun, number: int, cohort: Cohort, *, retry: bool) -> None:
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


def _refresh(parent: FlowRun, cohorts: list[Cohort]) -> None:
    latest = {run.id: run for run in _children(parent)}
    for cohort in cohorts:
        if before := cohort.run:
            deleted = before.model_copy(update={"state": Cancelled(message="Its flow run was deleted.")})
            cohort.run = now = latest.get(before.id, deleted)
            if now.state_name != before.state_name:
                get_run_logger().info(f"{plain(cohort.label)}: {now.state_name}")


def _cancel(parent: FlowRun, cohorts: list[Cohort]) -> None:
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


def conclude(parent: FlowRun, cohorts: list[Cohort], out: Path, cancelled: bool) -> State[Any]:
    logger, results = get_run_logger(), [_result(cohort, out) for cohort in cohorts]
    text = cohorts_markdown(results)
    path = out / f"cohorts_{parent.created:%Y%m%d-%H%M%S}-{str(parent.id)[-8:]}.md"
    try:
        write_whole(path, text)
        digest = cohorts_digest(results, path)
    except OSError as error:
        logger.warning(f"Cannot write {path}: {error.strerror}.")
        digest = cohorts_digest(results, None)
    notify_for(parent, digest)
    replace_cards(parent, [("cohorts", digest.title, cohorts_markdown(results, links=False))])

    summary = f"{digest.title}. {digest.body.splitlines()[-1]}"
    if not any(result.problem for result in results):
        return Completed(message=summary)
    message = f"{summary} To finish the others, retry this run."
    if cancelled:
        return Cancelled(message=message)
    states = {result.state for result in results}
    return Failed(name=states.pop() if states in ({"Refused"}, {"Failed"}) else "Partial", message=message)


def _result(cohort: Cohort, out: Path) -> CohortResult:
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
