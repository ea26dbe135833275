"""What every deployed flow does around its work, so that no way of ending goes unreported."""

from collections.abc import Callable
from typing import Any

from prefect import get_run_logger
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Failed

from incubator.errors import ConfigError
from incubator.hosting.importing import enter_working_directory
from incubator.hosting.nightly import is_superseded
from incubator.hosting.notify import notify_of_breakdown, notify_of_refusal
from incubator.hosting.run_lock import present
from incubator.hosting.watching import is_cancelled


def this_flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return context.flow_run


def deployed(flow_run: FlowRun, work: Callable[[], State[Any]]) -> State[Any]:
    logger = get_run_logger()
    try:
        enter_working_directory()
        if is_superseded(flow_run):
            return Cancelled(name="Skipped", message="A later scheduled run is due, and takes its place.")
        with present(flow_run.parameters.get("out") or "out", flow_run.id):
            if flow_run.run_count > 1 and is_cancelled(flow_run.id):
                return Cancelled(message="It was cancelled before this attempt began.")
            return work()
    except ConfigError as error:
        logger.error(str(error))
        for problem in notify_of_refusal(flow_run, str(error)):
            logger.warning(problem)
        return Failed(name="Refused", message=str(error))
    except Exception as error:
        cause = f"Unexpected {type(error).__name__}. Its log in Prefect has the details."
        for problem in notify_of_breakdown(flow_run, "failed", cause):
            logger.warning(problem)
        raise
