"""The calls of a screen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from incubator.calls.call import Call
from incubator.run import progress
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.deals import Paid
from incubator.schemas.evidence import Lookup, Query
from incubator.screening.docket import Docket
from incubator.screening.heard import Answer, Ask
from incubator.store import layout
from incubator.tasks import searcher
from incubator.tasks.briefing import new_call
from incubator.tasks.call import answered

_NAME_CHARACTERS = 40


def hear(docket: Docket, asks: Sequence[Ask], row: str) -> Docket:
    """Makes the calls side by side. `row` is where the progress display counts them."""
    run = current_run.get()
    answers = answered(progress.counted(run, row, len(asks), (_call(docket, ask) for ask in asks)))
    return docket.plus(asks, answers, run.retired_seats())


def look_up(docket: Docket, deal_id: str, query: Query) -> Call[Lookup]:
    def keep(answer: dict[str, Any]) -> None:
        basis = docket.search_basis(deal_id, query)
        _keep(Paid(basis=basis, step=steps.SEARCH.name, deal_id=deal_id, answer=answer))

    return searcher.look_up(deal_id, query, keep=keep)


def _call(docket: Docket, ask: Ask) -> Call[Answer]:
    def keep(answer: dict[str, Any]) -> None:
        _keep(Paid(basis=docket.basis(ask), answer=answer, **ask._asdict()))

    ids = [deal_id for deal_id in (ask.deal_id, ask.rival) if deal_id]
    names = " or ".join(docket.deals[deal_id].name[:_NAME_CHARACTERS] for deal_id in ids)
    label = f"{names}: {ask.step.removeprefix('deal_')}"
    material, reply, record = docket.question(ask)
    call = new_call(
        steps.SCREEN[ask.step], ask.judge, "+".join(ids), material, record, label=label, reply=reply
    )
    return replace(call, keep=keep)


def _keep(paid: Paid) -> None:
    """At once, so that the next screen finds it even if this one is killed."""
    current_run.get().append(layout.BOUGHT, paid)
