"""The screen of real companies. `incubator screen`, `screen_deals` and its deployments all run this flow."""

from collections.abc import Callable, Sequence

from incubator.config.options import ScreenParameters
from incubator.deals.answers import Answers, Ask
from incubator.deals.state import ScreenState
from incubator.hosting.stages import stage
from incubator.hosting.top_flow import top_flow
from incubator.run import progress
from incubator.run.jobs.screen import with_neighbours
from incubator.run.run import current_run
from incubator.tasks import screener
from incubator.tasks.call import answered


@top_flow("incubator-screen", ScreenParameters)
def screen_flow(state: ScreenState) -> ScreenState:
    """Judges read real companies by the fund's rules. Each gets a verdict, and the best a memo."""
    state = look(state)  # it starts with what earlier screens paid for
    if not state.funnel.places:
        return state
    state = settle_close_calls(state)
    state = do_diligence(with_neighbours(current_run.get(), state, state.finalists))
    return decide(state)


@stage("looks")
def look(state: ScreenState) -> ScreenState:
    """Every deal is assessed once. More looks go only where they could change who is a finalist."""
    state = _until_settled(state, state.funnel.first_looks, "first looks")
    return _until_settled(state, state.funnel.more_looks, "more looks")


@stage("pairs")
def settle_close_calls(state: ScreenState) -> ScreenState:
    """Investors compare the deals near the cut, in both orders."""
    return _until_settled(state, state.funnel.pairs, "pairs")


@stage("diligence")
def do_diligence(state: ScreenState) -> ScreenState:
    """Advisors test each finalist's claims, against the web too if the run may search."""
    found = answered(screener.look_up(state, *search) for search in state.searches_to_make())
    return _until_settled(state.knowing(found), state.funnel.diligence, "diligence")


@stage("decisions")
def decide(state: ScreenState) -> ScreenState:
    """Investors say whether they would take the meeting."""
    return _until_settled(state, state.funnel.decisions, "decisions")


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
