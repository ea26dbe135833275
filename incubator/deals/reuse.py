"""Reuses the answers that have been paid for already."""

from collections.abc import Sequence
from datetime import date, timedelta

from incubator.deals.answers import ask_of
from incubator.deals.state import ScreenState
from incubator.schemas import steps
from incubator.schemas.deals import Paid
from incubator.schemas.evidence import Lookup, Search

EVIDENCE_KEEPS = timedelta(days=30)


def reusable(state: ScreenState, earlier: Sequence[Paid], today: date) -> list[Paid]:
    """The earlier screens' answers that this one would buy again. `earlier` is oldest first."""
    readable, roles = set(state.funnel.readable), state.settings.roles
    newest = {paid.basis: paid for paid in earlier if paid.deal_id in readable}.values()
    good: list[Paid] = []
    # In the order of the process, since a later prompt quotes earlier answers.
    for step in (steps.ASSESSMENT, steps.DEAL_COMPARISON, steps.SEARCH, steps.DILIGENCE, steps.DEAL_DECISION):
        of_step = [paid for paid in newest if paid.step == step.name]
        if step is steps.SEARCH:
            valid = [paid for paid in of_step if _is_current(paid, state, today)]
        else:
            judges = roles.advisors if step.role == "advisors" else roles.investors
            valid = [
                paid
                for paid in of_step
                if paid.judge in judges
                and (not paid.rival or paid.rival in readable)
                and not (step is steps.DILIGENCE and state.open_queries(paid.deal_id))
                and state.basis(ask_of(paid)) == paid.basis
            ]
        good += valid
        state = with_paid_answers(state, valid)
    return good


def with_paid_answers(state: ScreenState, paid: Sequence[Paid]) -> ScreenState:
    """The state with these answers. Quotes and sums are worked out afresh, so new weights need no call."""
    searches = [
        Lookup(subject_id=one.deal_id, query=found.query, found=found)
        for one in paid
        if one.step == steps.SEARCH.name and (found := Search.model_validate(one.answer))
    ]
    state = state.with_evidence(searches)
    for name in steps.SCREEN:
        answers = {ask_of(one): one.answer for one in paid if one.step == name}
        state = state.plus((), [state.question(ask).record(answer) for ask, answer in answers.items()])
    return state


def _is_current(paid: Paid, state: ScreenState, today: date) -> bool:
    if not state.settings.search or today - Search.model_validate(paid.answer).fetched > EVIDENCE_KEEPS:
        return False
    return any(state.search_basis(paid.deal_id, query) == paid.basis for query in state.queries(paid.deal_id))
