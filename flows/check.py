"""`incubator check`: each seat gets one call of each main kind, and then judges invented deals."""

from dataclasses import replace
from typing import Any

from prefect import State

from incubator.calls.call import Call
from incubator.config.options import CheckOptions
from incubator.deals.check.deals import asks_of
from incubator.deals.check.venture import EARLIER, IDEA, PITCH, PLAN, REVIEW, RIVAL, pitched
from incubator.deals.state import ScreenState
from incubator.hosting.stages import subflow
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run import progress
from incubator.run.closing import report
from incubator.run.jobs.check import INCUBATING, CheckJob
from incubator.run.run import current_run
from incubator.schemas.run import Round
from incubator.tasks import advisor, founder, investor, screener
from incubator.tasks.call import map_calls


@top_flow("incubator-check", form=CheckOptions)
def check_flow(launch: Launch) -> State[Any]:
    """Tests each seat: whether it can answer the main kinds of call, and whether it can judge."""
    job = CheckJob(launch.setup)
    with launch.open_run(job) as run:
        probe([seat.name for seat in run.settings.providers], job.state)
        report(run, job.rank(run))
    return final_state(run)


@subflow("probes")
def probe(seats: list[str], state: ScreenState) -> None:
    """Each seat gets one call of each main kind, and then judges invented deals."""
    run = current_run.get()
    for of_one_step in zip(*map(_incubating, seats), strict=True):
        map_calls(replace(call, venture=INCUBATING) for call in of_one_step)
    progress.ended(run, INCUBATING)
    for row in asks_of(seats[0]):
        state = screener.ask_judges(state, [ask for seat in seats for ask in asks_of(seat)[row]], row)
        progress.ended(run, row)


def _incubating(seat: str) -> list[Call[object]]:
    outcome = pitched(IDEA, seat)
    venture = outcome.venture
    return [
        founder.propose(seat, 1),
        advisor.check_repeat(seat, IDEA, [EARLIER]),
        advisor.give_feedback(seat, IDEA),
        founder.select(seat, [IDEA, RIVAL], []),
        advisor.review(seat, venture, PLAN, []),
        advisor.deliberate(seat, venture, PLAN, [REVIEW]),
        founder.revise_plan(venture, PLAN, Round(number=1, reviews=[REVIEW])),
        founder.write_pitch(venture, PLAN),
        investor.decide(seat, venture, PLAN, PITCH),
        investor.compare(seat, outcome, pitched(RIVAL, seat)),
    ]
