"""Resumes a deployed run whose process died. Prefect starts this flow on a crash, or when heartbeats stop.

Silence alone proves little: a laptop sleeps, a server restarts. So an automation does not reschedule the
run itself, but has a worker look at the run's lock first.
"""

from typing import Any
from uuid import UUID

from prefect import flow, get_client
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run as this_run
from prefect.states import Cancelled, Completed

from incubator.hosting import recovery
from incubator.hosting.importing import enter_working_directory
from incubator.hosting.run_lock import is_alive


@flow(name="incubator-rescue", persist_result=False)
def rescue_flow(resource: str) -> State[Any]:
    """Resumes a run whose process died. Prefect starts this by itself.

    Args:
        resource: The id of the flow run, with or without "prefect.flow-run." before it.
    """
    enter_working_directory()
    client = get_client(sync_client=True)
    try:
        run = client.read_flow_run(UUID(resource.rpartition(".")[2]))
    except ObjectNotFound:
        return Completed(message="The run has been deleted.")
    state = run.state
    if not state or state.name == recovery.ABANDONED or not recovery.may_be_lost(state):
        return Completed(message=f"{run.name} is {run.state_name}, and needs no help.")
    if state.is_pending() and state.timestamp > this_run.scheduled_start_time:
        return Completed(message=f"{run.name} is being started again already.")
    if is_alive(run.parameters.get("out") or "out", run.id):
        recovery.keep_watching(run)
        return Completed(message=f"{run.name} is alive.")

    recovery.close_out(run.id)
    if recovery.was_being_cancelled(run.id):
        client.set_flow_run_state(run.id, Cancelled(message="Its process had died."), force=True)
        return Completed(message=f"{run.name} was being cancelled, and is not resumed.")
    return Completed(message=recovery.resume(run, state))
