"""What earlier screens saw and paid for. Real screens and simulated ones know nothing of each other."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, func, select

from incubator.ledger.ledger import Ledger
from incubator.ledger.rows import folded
from incubator.ledger.tables import answers, deals, runs
from incubator.schemas.base import Record
from incubator.schemas.deals import Paid

# A database takes only so many values in one query.
_IDS_AT_ONCE = 5_000


class SeenDeal(Record):
    run_id: str
    folder: str
    deal_id: str
    source_id: str | None
    name: str
    fingerprint: str
    verdict: str
    rank: int | None
    score: float | None


def last_seen(ledger: Ledger, deal_ids: Sequence[str], *, simulated: bool) -> dict[str, SeenDeal]:
    """These deals by id, each as it stood in the latest screen that reached it."""
    return {
        deal.deal_id: deal
        for some in _in_parts(deal_ids)
        for deal in _latest(
            ledger, deals.c.deal_id.in_(some), deals.c.is_settled, runs.c.simulated == simulated
        )
    }


def search_deals(ledger: Ledger, query: str, *, simulated: bool) -> list[SeenDeal]:
    """The deals whose name or id holds every word, each as the latest screen left it."""
    words = [
        deals.c.search_text.contains(word, autoescape=True) | (deals.c.deal_id == word)
        for word in set(folded(query).split())
    ]
    return _latest(ledger, *words, runs.c.simulated == simulated)


def paid_for(ledger: Ledger, deal_ids: Sequence[str], *, simulated: bool) -> list[Paid]:
    """The answers that earlier screens bought about these deals, oldest first for each deal."""
    paid: list[Paid] = []
    with ledger.transaction() as connection:
        for some in _in_parts(deal_ids):
            fresh_starts = (
                select(deals.c.deal_id, func.max(deals.c.run_id))
                .join(runs, runs.c.run_id == deals.c.run_id)
                .where(
                    deals.c.deal_id.in_(some),
                    deals.c.fresh,
                    deals.c.is_settled,
                    runs.c.simulated == simulated,
                )
                .group_by(deals.c.deal_id)
            )
            since = dict(connection.execute(fresh_starts).all())
            query = (
                select(answers)
                .join(runs, runs.c.run_id == answers.c.run_id)
                .where(answers.c.deal_id.in_(some), runs.c.simulated == simulated)
                .order_by(answers.c.run_id, answers.c.basis)
            )
            rows = (row for row in connection.execute(query) if row.run_id >= since.get(row.deal_id, ""))
            paid += [Paid.model_validate_json(row.paid) for row in rows]
    return paid


def _latest(ledger: Ledger, *wanted: ColumnElement[bool]) -> list[SeenDeal]:
    newest = (
        select(deals.c.deal_id, func.max(deals.c.run_id).label("run_id"))
        .join(runs, runs.c.run_id == deals.c.run_id)
        .where(*wanted)
        .group_by(deals.c.deal_id)
        .subquery()
    )
    query = (
        select(deals, runs.c.folder)
        .join(newest, (newest.c.deal_id == deals.c.deal_id) & (newest.c.run_id == deals.c.run_id))
        .join(runs, runs.c.run_id == deals.c.run_id)
        .order_by(deals.c.name, deals.c.deal_id)
    )
    with ledger.transaction() as connection:
        return [SeenDeal(**row._asdict()) for row in connection.execute(query)]


def _in_parts(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return (ids[start : start + _IDS_AT_ONCE] for start in range(0, len(ids), _IDS_AT_ONCE))
