"""The calls of a screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from incubator.calls.call import Call
from incubator.deals.answers import Answer, Ask
from incubator.deals.state import ScreenState
from incubator.run import progress
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.deals import Paid
from incubator.schemas.evidence import Lookup, Query
from incubator.store import layout
from incubator.tasks import searcher
from incubator.tasks.briefing import new_call
from incubator.tasks.call import map_calls

_NAME_CHARACTERS = 40


def ask_judges(state: ScreenState, asks: Sequence[Ask], row: str) -> ScreenState:
    """Makes the calls side by side. `row` is where the progress display counts them."""
    run = current_run.get()
    answers = map_calls(progress.counted(run, row, len(asks), (_call(state, ask) for ask in asks)))
    return state.plus(asks, answers, run.retired_seats())


def look_up(state: ScreenState, deal_id: str, query: Query) -> Call[Lookup]:
    def keep(answer: dict[str, Any]) -> None:
        basis = state.search_basis(deal_id, query)
        _keep(Paid(basis=basis, step=steps.SEARCH.name, deal_id=deal_id, answer=answer))

    return searcher.look_up(deal_id, query, keep=keep)


def _call(state: ScreenState, ask: Ask) -> Call[Answer]:
    def keep(answer: dict[str, Any]) -> None:
        _keep(Paid(basis=state.basis(ask), answer=answer, **ask._asdict()))

    ids = [deal_id for deal_id in (ask.deal_id, ask.rival) if deal_id]
    names = " or ".join(state.deals[deal_id].name[:_NAME_CHARACTERS] for deal_id in ids)
    label = f"{names}: {ask.step.removeprefix('deal_')}"
    material, reply, record = state.question(ask)
    call = new_call(
        steps.SCREEN[ask.step], ask.judge, "+".join(ids), material, record, label=label, reply=reply
    )
    return replace(call, keep=keep)


def _keep(paid: Paid) -> None:
    """At once, so that the next screen finds it even if this one is killed."""
    current_run.get().append(layout.BOUGHT, paid)
