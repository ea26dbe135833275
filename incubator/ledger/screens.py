"""What earlier screens saw. Real screens and simulated ones know nothing of each other."""

from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, func, select

from incubator.ledger.ledger import Ledger
from incubator.ledger.rows import holds_every_word, in_utc
from incubator.ledger.tables import deals, runs
from incubator.schemas.base import Record
from incubator.schemas.deals import Company, Mark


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
    company: Company = Field(exclude=True)


def last_seen(ledger: Ledger, *, simulated: bool, reached: bool = False) -> list[SeenDeal]:
    """Every deal as it stood in the latest screen that listed it, or that `reached` it."""
    return _latest(ledger, runs.c.simulated == simulated, *([deals.c.is_settled] if reached else []))


def with_company(ledger: Ledger, mark: Mark) -> Mark:
    """A mark of version 1 has only an id and a name. The screen before it tells which company was meant."""
    if mark.company or mark.idea:
        return mark
    before = runs.c.started_at <= in_utc(mark.marked_at)
    named = (deals.c.deal_id == mark.subject_id) & (deals.c.name == mark.name)
    found = _latest(ledger, named, before, runs.c.simulated == mark.simulated)
    return mark.model_copy(update={"company": found[0].company}) if found else mark


def search_deals(ledger: Ledger, query: str, *, simulated: bool) -> list[SeenDeal]:
    """The deals whose name or id holds every word, each as the latest screen left it."""
    words = holds_every_word(query, deals.c.search_text, deals.c.deal_id)
    return _latest(ledger, *words, runs.c.simulated == simulated)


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
        return [_seen(row._asdict()) for row in connection.execute(query)]


def _seen(row: dict[str, Any]) -> SeenDeal:
    stored = row.pop("company")
    return SeenDeal(**row, company=Company.model_validate_json(stored) if stored else Company(**row))
