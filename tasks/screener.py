"""The calls of a screen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar
from zlib import crc32

from incubator.calls.call import Call
from incubator.deals.answers import Answer, Ask
from incubator.deals.state import EVIDENCE_KEEPS, ScreenState
from incubator.errors import RunStopped
from incubator.run import progress
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.deals import Paid
from incubator.schemas.evidence import Lookup, Query
from incubator.store.answers import SharedAnswers
from incubator.tasks import searcher
from incubator.tasks.briefing import new_call
from incubator.tasks.call import map_calls

R = TypeVar("R")

_NAME_CHARACTERS = 40


def ask_judges(state: ScreenState, asks: Sequence[Ask], row: str) -> ScreenState:
    """Makes the calls side by side. `row` is where the progress display counts them."""
    run = current_run.get()
    asks = [ask for ask in asks if ask not in state.answers.tried]
    answers = map_calls(progress.tracked(run, row, len(asks), (_call(state, ask) for ask in asks)))
    return state.plus(asks, answers, run.retired_seats())


def look_up(state: ScreenState, deal_id: str, query: Query) -> Call[Lookup]:
    wanted = Paid(basis=state.search_basis(query), step=steps.SEARCH.name, deal_id=deal_id)
    return paid_once(searcher.look_up(deal_id, query), wanted, since=state.began - EVIDENCE_KEEPS)


def _call(state: ScreenState, ask: Ask) -> Call[Answer]:
    ids = [deal_id for deal_id in (ask.deal_id, ask.rival) if deal_id]
    names = " or ".join(state.deals[deal_id].name[:_NAME_CHARACTERS] for deal_id in ids)
    label = f"{names}: {ask.step.removeprefix('deal_').replace('_', ' ')}"
    material, reply, record = state.question(ask)
    step, number = steps.SCREEN[ask.step], crc32(ascii(ask.role).encode()) if ask.role else None
    call = new_call(step, ask.judge, "+".join(ids), material, record, number=number, label=label, reply=reply)
    return paid_once(call, Paid(basis=state.basis(ask), evidence=state.evidence_for(ask), **ask._asdict()))


def paid_once(call: Call[R], wanted: Paid, since: datetime | None = None) -> Call[R]:
    """The call with a `Paid` as its result. It is not sent if another screen has its answer, since then."""
    run = current_run.get()
    shared = SharedAnswers(run.setup.out, simulated=run.settings.simulated)
    fresh_from = run.manifest.started_at if run.folder.chosen("screen").get("fresh") else None

    def result(answer: dict[str, Any]) -> Paid:
        return wanted.model_copy(update={"answer": answer, "at": datetime.now(UTC), "fresh_from": fresh_from})

    def once(buy: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        if run.settings.kind != "screen":
            return result(buy()).model_dump(mode="json")
        with run.writing(), shared.buying(wanted.basis, lambda: run.gate.stop_reason):
            for paid in reversed(shared.about([wanted.deal_id])):
                if paid.basis == wanted.basis and paid.is_newer_than(fresh_from or since):
                    return paid.model_dump(mode="json")
            paid = result(buy())
            with run.writing():
                shared.add(paid)
            return paid.model_dump(mode="json")
        raise RunStopped(run.gate.stop_reason)

    return replace(call, once=once, record=lambda paid: call.record(paid["answer"]))
