"""The screen of real companies. `incubator screen`, `screen_deals` and its deployments all run this flow."""

from collections.abc import Callable, Sequence

from incubator.config.options import ScreenParameters
from incubator.hosting.stages import stage
from incubator.hosting.top_flow import top_flow
from incubator.run import progress
from incubator.run.jobs.screen import with_neighbours
from incubator.run.run import current_run
from incubator.screening.docket import Docket
from incubator.screening.heard import Ask, Heard
from incubator.tasks import screener
from incubator.tasks.call import answered


@top_flow("incubator-screen", ScreenParameters)
def screen_flow(docket: Docket) -> Docket:
    """Judges read real companies by the fund's rules. Each gets a verdict, and the best a memo."""
    docket = look(docket)  # it starts with what earlier screens paid for
    if not docket.funnel.places:
        return docket
    docket = settle_close_calls(docket)
    docket = do_diligence(with_neighbours(current_run.get(), docket, docket.finalists))
    return decide(docket)


@stage("looks")
def look(docket: Docket) -> Docket:
    """Every deal is assessed once. More looks go only where they could change who is a finalist."""
    docket = _until_settled(docket, docket.funnel.first_looks, "first looks")
    return _until_settled(docket, docket.funnel.more_looks, "more looks")


@stage("pairs")
def settle_close_calls(docket: Docket) -> Docket:
    """Investors compare the deals near the cut, in both orders."""
    return _until_settled(docket, docket.funnel.pairs, "pairs")


@stage("diligence")
def do_diligence(docket: Docket) -> Docket:
    """Advisors test each finalist's claims, against the web too if the run may search."""
    found = answered(screener.look_up(docket, *search) for search in docket.searches_to_make())
    return _until_settled(docket.knowing(found), docket.funnel.diligence, "diligence")


@stage("decisions")
def decide(docket: Docket) -> Docket:
    """Investors say whether they would take the meeting."""
    return _until_settled(docket, docket.funnel.decisions, "decisions")


def _until_settled(docket: Docket, next_asks: Callable[[Heard], Sequence[Ask]], row: str) -> Docket:
    run = current_run.get()
    while asks := next_asks(docket.heard):
        docket = screener.hear(docket, asks, row)
        if run.gate.stop_reason:
            break
    progress.ended(run, row)
    return docket
