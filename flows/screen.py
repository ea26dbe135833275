"""The screen of real companies. `incubator screen`, `screen_deals` and its deployments all run this flow."""

from collections.abc import Callable, Sequence
from typing import Any

from prefect import State

from incubator.config.options import ScreenOptions
from incubator.deals.answers import Answers, Ask
from incubator.deals.slides import readers
from incubator.deals.state import ScreenState
from incubator.hosting.stages import subflow
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run import progress
from incubator.run.closing import report
from incubator.run.jobs.screen import SLIDES_ROW, ScreenJob, with_neighbours
from incubator.run.run import current_run
from incubator.tasks import screener, transcriber
from incubator.tasks.call import map_calls


@top_flow("incubator-screen", form=ScreenOptions)
def screen_flow(launch: Launch) -> State[Any]:
    """Judges read real companies by the fund's rules. Each gets a verdict, and the best a memo."""
    job = ScreenJob(launch.setup, launch.events.notice)  # reads deals, marks and what is paid for already
    with launch.open_run(job) as run:
        state = read_slides(job) if job.unread_slides else job.state
        state = look(state)
        if state.funnel.places:
            state = settle_close_calls(state)
            state = do_diligence(with_neighbours(run, state, state.finalists))
            state = decide(state)
        report(run, job.rank(run, state))
    return final_state(run)


@subflow("slides")
def read_slides(job: ScreenJob) -> ScreenState:
    """One seat transcribes each PDF's slides from their pictures. What it cannot read goes to the next."""
    run, waiting = current_run.get(), job.unread_slides
    for seat in readers(run.settings):
        if waiting and not run.gate.stop_reason:
            waiting = transcriber.transcribe(seat, waiting, SLIDES_ROW)
    progress.ended(run, SLIDES_ROW)
    return job.after_reading_slides(run)


@subflow("looks")
def look(state: ScreenState) -> ScreenState:
    """Every deal is assessed once. More looks go only where they could change who is a finalist."""
    state = state.plus((), (), current_run.get().retired_seats())
    state = _until_settled(state, state.funnel.first_looks, "first looks")
    return _until_settled(state, state.funnel.more_looks, "more looks")


@subflow("pairs")
def settle_close_calls(state: ScreenState) -> ScreenState:
    """Investors compare the deals near the cut, in both orders."""
    return _until_settled(state, state.funnel.pairs, "pairs")


@subflow("diligence")
def do_diligence(state: ScreenState) -> ScreenState:
    """Advisors test each finalist's claims, against the web too if the run may search."""
    found = map_calls(screener.look_up(state, *search) for search in state.searches_to_make())
    return _until_settled(state.with_evidence(found), state.funnel.diligence, "diligence")


@subflow("decisions")
def decide(state: ScreenState) -> ScreenState:
    """Investors say whether they would take the meeting, and an advisor writes the memo to send on."""
    funnel = state.funnel
    return _until_settled(
        state, lambda answers: funnel.decisions(answers) + funnel.memos(answers), "decisions"
    )


def _until_settled(
    state: ScreenState, next_asks: Callable[[Answers], Sequence[Ask]], row: str
) -> ScreenState:
    run = current_run.get()
    while asks := next_asks(state.answers):
        state = screener.ask_judges(state, asks, row)
        if run.gate.stop_reason:
            break
    progress.ended(run, row)
    return state
