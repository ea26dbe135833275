"""One venture again, from its last plan and the studio's feedback, notes and numbers."""

from typing import Any

from prefect import State

from incubator.config.options import DevelopOptions
from incubator.flows.venture import build_and_pitch, get_decisions
from incubator.hosting.stages import finished, when_finished
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run.closing import report
from incubator.run.jobs.incubate import DevelopJob
from incubator.run.ventures import take_up
from incubator.schemas.ventures import Portfolio


@top_flow("incubator-develop", form=DevelopOptions)
def develop_flow(launch: Launch) -> State[Any]:
    """The founder answers each of your points, advisors review the new plan, and investors decide again."""
    job = DevelopJob(launch.setup)
    with launch.open_run(job) as run:
        ventures = take_up(run)
        pitching = build_and_pitch.map(ventures)
        outcomes = finished(get_decisions.map(ventures, when_finished(pitching)))
        report(run, job.rank(run, Portfolio(outcomes=outcomes)))
    return final_state(run)
