"""Spend per run and month, and the ceiling across runs. Changes need a write transaction."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from incubator.errors import LedgerError
from incubator.ledger.tables import runs, spend
from incubator.money.journal import ROUNDING_USD, Charge
from incubator.schemas.run import Manifest

LIVE_SECONDS = 15 * 60


@dataclass(frozen=True)
class Claim:
    granted: bool
    others_usd: float
    """What other runs have spent or hold in that month."""
    others_holding: bool
    """Another live run holds money that it may give back, so waiting may help."""


def is_simulated(connection: Connection, run_id: str | None) -> bool:
    """A run that was never recorded is taken to spend real money."""
    return bool(connection.scalar(select(runs.c.simulated).where(runs.c.run_id == run_id)))


def claim(
    connection: Connection, run_id: str, month: str, *, spent: float, held: float, ceiling: float | None
) -> Claim:
    if not (math.isfinite(spent + held) and min(spent, held) >= -ROUNDING_USD):
        raise LedgerError(f"A claim needs amounts of zero or more, not spent={spent} and held={held}.")
    others_usd, others_holding = of_other_runs(connection, month, is_simulated(connection, run_id), run_id)
    total = spent + held - ROUNDING_USD
    granted = ceiling is None or total <= _total(connection, run_id, month) or others_usd + total <= ceiling
    if granted:
        _set(connection, run_id, month, spent=spent, held=held, claimed_at=time.time())
    return Claim(granted, others_usd, others_holding)


def record(connection: Connection, manifest: Manifest, *, as_of: float = math.inf) -> None:
    """A claim is never lowered by a manifest that is still running, or was written (`as_of`) before it."""
    mine = spend.c.run_id == manifest.run_id
    months = {
        row.month: row._asdict()
        for row in connection.execute(select(spend).where(mine))
        if manifest.status == "running" or row.claimed_at > as_of
    }
    for month, usd in manifest.spend_by_month.items():
        row = months.setdefault(month, {"month": month, "spent": 0, "held": 0, "claimed_at": 0})
        # The manifest's figure includes what the run held when it was written.
        row["spent"] = max(row["spent"], usd - row["held"])
    connection.execute(spend.delete().where(mine))
    if months:
        owner = {"run_id": manifest.run_id, "simulated": manifest.simulated}
        connection.execute(spend.insert(), [row | owner for row in months.values()])


def catch_up(connection: Connection, run_id: str, journal: Sequence[Charge]) -> None:
    """Counts the calls of an unfinished run that neither a claim nor its `run.json` covers."""
    for month in {entry.month for entry in journal}:
        entries = [entry for entry in journal if entry.month == month]
        spent = math.fsum(entry.counted_usd for entry in entries if entry.settled)
        held = math.fsum(entry.counted_usd for entry in entries if not entry.settled)
        if spent + held - ROUNDING_USD > _total(connection, run_id, month):
            _set(connection, run_id, month, spent=spent, held=held)


def _total(connection: Connection, run_id: str, month: str) -> float:
    mine = (spend.c.month == month) & (spend.c.run_id == run_id)
    return connection.scalar(select(spend.c.spent + spend.c.held).where(mine)) or 0.0


def _set(connection: Connection, run_id: str, month: str, **figures: float) -> None:
    row = {"simulated": is_simulated(connection, run_id), **figures}
    mine = (spend.c.month == month) & (spend.c.run_id == run_id)
    if not connection.execute(spend.update().where(mine), row).rowcount:
        connection.execute(spend.insert(), {"month": month, "run_id": run_id, "claimed_at": 0} | row)


def of_other_runs(
    connection: Connection, month: str, simulated: bool, run_id: str | None
) -> tuple[float, bool]:
    """What the other runs have spent or hold in USD, and whether a live one holds any of it."""
    if not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", month):
        raise LedgerError(f"{month!r} is not a month. Write it like 2026-12.")
    holding = (spend.c.held > ROUNDING_USD) & (spend.c.claimed_at > time.time() - LIVE_SECONDS)
    usd, holders = connection.execute(
        select(func.sum(spend.c.spent + spend.c.held), func.count().filter(holding)).where(
            spend.c.month == month, spend.c.simulated == simulated, spend.c.run_id != run_id
        )
    ).one()
    return usd or 0.0, holders > 0
