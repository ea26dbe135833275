"""Holds a run to its budget: each attempt's worst case is reserved before it is sent."""

import math
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from incubator.money.journal import Entry, Journal
from incubator.money.prices import Rates
from incubator.schemas.run import ProviderSpend, Step, Tokens
from incubator.schemas.settings import Settings


@dataclass(frozen=True)
class Shortfall:
    """Why a reservation does not fit."""

    reason: str
    may_ease: bool = False
    """Another run holds money that it will partly give back."""


# Takes a month, this run's spent and held dollars in it, and how much more it wants to hold.
MonthlyClaim = Callable[[str, float, float, float], Shortfall | None]


class Meter:
    def __init__(
        self,
        settings: Settings,
        rates: Mapping[str, Rates | None],
        journal: Journal,
        claim: MonthlyClaim | None = None,
    ) -> None:
        self.budget = settings.pipeline.budget
        self._models = {provider.name: provider.model for provider in settings.providers}
        self._rates = rates
        self._journal = journal
        self._claim = claim
        self._lock = threading.Lock()
        self._held: dict[str, Entry] = {}
        self._closed: list[Entry] = []
        self._spent: dict[str, float] = defaultdict(float)
        for entry in journal.read():
            self._close(self._priced(entry, entry.tokens) if entry.cost_usd is None else entry)

    @property
    def spent(self) -> float:
        with self._lock:
            return math.fsum(self._spent.values())

    def worst_case(self, provider: str, input_tokens: int, output_tokens: int) -> float:
        rates = self._rates[provider]
        return rates.worst_case(input_tokens, output_tokens) if rates else 0

    def reserve(self, provider: str, call: str, step: Step, usd: float) -> Entry | Shortfall:
        with self._lock:
            spent = math.fsum(self._spent.values())
            if (
                usd
                and spent + math.fsum(held.counted_usd for held in self._held.values()) + usd > self.budget
            ):
                return Shortfall(
                    f"The budget of ${self.budget:,.2f} ran out: ${spent:,.2f} is spent, and the next call "
                    f"could cost ${usd:,.2f}. Resume with a higher --budget."
                )
            hold = Entry(
                attempt=secrets.token_hex(8),
                call=call,
                step=step,
                provider=provider,
                at=datetime.now(UTC),
                unconfirmed_usd=usd,
            )
            if usd and (shortfall := self._claim_month(hold.month, usd)):
                return shortfall
            self._held[hold.attempt] = hold
            return hold

    def commit(self, hold: Entry) -> None:
        """Must succeed before the attempt is sent, so that a kill cannot hide what it cost."""
        self._journal.append(hold)

    def cancel(self, hold: Entry) -> None:
        """For an attempt that was never committed."""
        with self._lock:
            del self._held[hold.attempt]
            self._claim_month(hold.month)

    def settle(
        self, hold: Entry, tokens: Tokens | None, *, billed: bool, usable: bool, seconds: float
    ) -> None:
        """An attempt that may have been billed but reported no usage keeps its worst case."""
        unconfirmed = hold.unconfirmed_usd if billed and tokens is None else 0
        outcome = {"settled": True, "usable": usable, "seconds": seconds, "unconfirmed_usd": unconfirmed}
        entry = self._priced(hold.model_copy(update=outcome), tokens)
        with self._lock:
            del self._held[hold.attempt]
            self._close(entry)
            if hold.counted_usd:
                self._claim_month(hold.month)
        self._journal.append(entry)

    def totals(self) -> dict[str, Any]:
        """The fields of `run.json` that are about spend. Attempts in flight count as unconfirmed."""
        with self._lock:
            entries = [*self._closed, *self._held.values()]
        by_provider, by_month = defaultdict(list), defaultdict[str, float](float)
        for entry in entries:
            by_provider[entry.provider].append(entry)
            by_month[entry.month] += entry.counted_usd
        providers = {name: self._spend(name, by_provider[name]) for name in self._models}
        costs = [spend.cost_usd for spend in providers.values()]
        return {
            "providers": providers,
            "tokens": sum((spend.tokens for spend in providers.values()), Tokens()),
            "cost_usd": None if None in costs else math.fsum(filter(None, costs)),
            "unconfirmed_usd": math.fsum(spend.unconfirmed_usd for spend in providers.values()),
            "spend_by_month": dict(by_month),
        }

    def _spend(self, provider: str, entries: list[Entry]) -> ProviderSpend:
        pipeline = [entry for entry in entries if entry.step != "preflight"]
        return ProviderSpend(
            model=self._models[provider],
            calls=sum(entry.usable for entry in pipeline),
            failed_attempts=sum(entry.settled and not entry.usable for entry in pipeline),
            seconds=round(sum(entry.seconds for entry in pipeline if entry.usable), 3),
            tokens=sum((entry.tokens for entry in entries if entry.tokens), Tokens()),
            cost_usd=math.fsum(entry.cost_usd or 0 for entry in entries) if self._rates[provider] else None,
            unconfirmed_usd=math.fsum(entry.unconfirmed_usd for entry in entries),
        )

    def _priced(self, entry: Entry, tokens: Tokens | None) -> Entry:
        rates = self._rates[entry.provider]
        cost = rates.cost(tokens or Tokens()) if rates else None
        return entry.model_copy(update={"tokens": tokens, "cost_usd": cost})

    def _close(self, entry: Entry) -> None:
        self._closed.append(entry)
        self._spent[entry.month] += entry.counted_usd

    def _claim_month(self, month: str, more: float = 0) -> Shortfall | None:
        if self._claim is None:
            return None
        held = math.fsum(entry.counted_usd for entry in self._held.values() if entry.month == month)
        return self._claim(month, self._spent[month], held, more)
