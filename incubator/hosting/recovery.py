"""Puts Prefect's records right after a run's process has died, and schedules the run again."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.events import emit_event
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed, Scheduled

from incubator.hosting.notify import notify_for
from incubator.report.digest import breakdown_digest

MAX_RESUMES = 3
HEARTBEAT = "prefect.flow-run.heartbeat"
ABANDONED, RESCUED = "Abandoned", "Rescued"
_SCHEDULINGS = ("Scheduled", "AwaitingRetry", RESCUED)
_LOST = "The process that ran this died."
_UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}


def _crashed() -> State[Any]:
    return Crashed(message=_LOST)


def was_being_cancelled(flow_run_id: UUID) -> bool:
    return next(state for state in _history(flow_run_id) if not state.is_crashed()).is_cancelling()


def was_rescued(flow_run_id: UUID) -> bool:
    """False on a first attempt, and after a person's retry."""
    scheduled = [state.name for state in _history(flow_run_id) if state.name in _SCHEDULINGS]
    return scheduled[:1] == [RESCUED]


def close_out_earlier_attempt(earlier_id: str, own_id: UUID) -> None:
    """Ends what an earlier attempt left running. Only the holder of the run's folder may call it."""
    client = get_client(sync_client=True)
    # It may have run on another server.
    with suppress(ObjectNotFound):
        earlier = client.read_flow_run(UUID(earlier_id))
        close_out(earlier.id)
        if (
            earlier.id != own_id
            and earlier.state
            and may_be_lost(earlier.state)
            and not earlier.deployment_id
        ):
            client.set_flow_run_state(earlier.id, Crashed(message=_LOST))


def close_out(flow_run_id: UUID, ending: Callable[[], State[Any]] = _crashed) -> None:
    """Ends the stages and tasks that a process left running. Cohorts have processes of their own."""
    client = get_client(sync_client=True)
    children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [flow_run_id]}} | _UNFINISHED)
    subflows = client.read_flow_runs(flow_run_filter=children)
    stages = [run.id for run in subflows if not run.deployment_id]
    for stage in stages:
        client.set_flow_run_state(stage, ending(), force=True)
    tasks = TaskRunFilter.model_validate({"flow_run_id": {"any_": [flow_run_id, *stages]}} | _UNFINISHED)
    links = {run.parent_task_run_id for run in subflows}
    for task in client.read_task_runs(task_run_filter=tasks):
        if task.id not in links:
            client.set_task_run_state(task.id, ending(), force=True)


def may_be_lost(state: State[Any]) -> bool:
    return state.is_pending() or state.is_running() or state.is_cancelling() or state.is_crashed()


def resume(run: FlowRun, state: State[Any]) -> str:
    client = get_client(sync_client=True)
    since_abandoned = list(takewhile(lambda earlier: earlier.name != ABANDONED, _history(run.id)))
    # A worker and its runner both report a crash, and the later report can land after the first rescue.
    # So a rescue counts only once a worker has taken the run up.
    number = 1 + sum(
        earlier.name == RESCUED and (later.is_pending() or later.is_running())
        for later, earlier in pairwise(since_abandoned)
    )
    cause = state.message if state.is_crashed() and state.message else "Its worker stopped answering."
    if number <= MAX_RESUMES:
        outcome = (
            f"Resumed after its process died ({number} of at most {MAX_RESUMES} times). "
            "Finished calls are kept."
        )
        client.set_flow_run_state(run.id, Scheduled(name=RESCUED, message=outcome))
    else:
        outcome = (
            f"It died {number} times, and is not resumed again. Fix the cause, then retry it in Prefect."
        )
        client.set_flow_run_state(run.id, Crashed(name=ABANDONED, message=f"{cause} {outcome}"), force=True)
    since_it_ran = takewhile(lambda earlier: not earlier.is_running(), since_abandoned)
    already_told = number <= MAX_RESUMES and any(each.name == RESCUED for each in since_it_ran)
    if "resource" not in run.parameters and not already_told:
        notify_for(run, breakdown_digest(run.name, "crashed", f"{cause} {outcome}"))
    return f"{run.name}: {outcome}"


def keep_watching(run: FlowRun) -> None:
    """A trigger fires once per silence, and a network file system keeps a dead machine's lock for a time."""
    name = get_client(sync_client=True).read_flow(run.flow_id).name
    related = [
        {"prefect.resource.id": f"prefect.flow.{run.flow_id}", "prefect.resource.role": "flow"}
        | {"prefect.resource.name": name},
        {
            "prefect.resource.id": f"prefect.deployment.{run.deployment_id}",
            "prefect.resource.role": "deployment",
        },
    ]
    emit_event(HEARTBEAT, {"prefect.resource.id": f"prefect.flow-run.{run.id}"}, related=related)


def _history(flow_run_id: UUID) -> list[State[Any]]:
    """The latest first."""
    states = get_client(sync_client=True).read_flow_run_states(flow_run_id)
    return sorted(states, key=lambda state: state.timestamp, reverse=True)
