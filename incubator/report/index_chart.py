"""The bars of the index page's chart of spend over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from incubator.ledger.history import RunEntry

MOST_BARS = 92


@dataclass
class Bar:
    label: str
    runs: int = 0
    usd: float = 0
    incomplete: bool = False
    """A price was unknown, so more may have been spent."""


@dataclass(frozen=True)
class Chart:
    period: str
    bars: list[Bar]


def spend_chart(runs: Sequence[RunEntry]) -> Chart:
    """A bar for each day from the first run to the last, or each month once the days are too many."""
    days = [run.started_at.date() for run in runs]
    daily = (max(days) - min(days)).days < MOST_BARS
    slots = [day.toordinal() if daily else day.year * 12 + day.month - 1 for day in days]
    bars = {
        slot: Bar(date.fromordinal(slot).isoformat() if daily else f"{slot // 12}-{slot % 12 + 1:02}")
        for slot in range(max(min(slots), max(slots) - MOST_BARS + 1), max(slots) + 1)
    }
    for slot, run in zip(slots, runs, strict=True):
        if bar := bars.get(slot):
            bar.runs += 1
            bar.usd += run.counted_usd
            bar.incomplete |= run.cost_usd is None
    return Chart("day" if daily else "month", list(bars.values()))
