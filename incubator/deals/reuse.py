"""Reuses the answers that have been paid for already."""

from collections.abc import Sequence

from incubator.deals.answers import ask_of
from incubator.deals.state import ScreenState
from incubator.schemas import steps
from incubator.schemas.deals import Paid
from incubator.schemas.evidence import Lookup, Search


def reusable(state: ScreenState, earlier: Sequence[Paid]) -> list[Paid]:
    """The earlier screens' answers that this one lacks, and would buy again. `earlier` is oldest first."""
    readable, roles = set(state.funnel.readable), state.settings.roles
    newest = {(ask_of(paid), paid.basis): paid for paid in earlier if paid.deal_id in readable}.values()
    good: list[Paid] = []
    # In the order of the process, since a later prompt quotes earlier answers.
    for name, step in steps.SCREEN.items():
        if step is steps.DILIGENCE and state.settings.search:
            good += (found := [paid for paid in newest if _is_wanted_search(paid, state)])
            state = with_paid_answers(state, found)
        judges = roles.advisors if step.role == "advisors" else roles.investors
        valid = [
            paid
            for paid in newest
            if paid.step == name
            and paid.judge in judges
            and (not paid.rival or paid.rival in readable)
            and ask_of(paid) not in state.answers.tried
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
        answers = {
            ask_of(one): one.answer
            for one in paid
            if one.step == name and one.evidence in (None, state.evidence_for(ask_of(one)))
        }
        state = state.plus((), [state.question(ask).record(answer) for ask, answer in answers.items()])
    return state


def _is_wanted_search(paid: Paid, state: ScreenState) -> bool:
    """An old one is taken too: it stands until its deal is a finalist and the search succeeds again."""
    if paid.step != steps.SEARCH.name:
        return False
    made = {one.query.topic for one in state.evidence if one.subject_id == paid.deal_id}
    return any(
        state.search_basis(q) == paid.basis for q in state.queries(paid.deal_id) if q.topic not in made
    )
