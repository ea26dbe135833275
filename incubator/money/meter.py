"""Holds a run to its budget: each attempt's worst case is reserved before it is sent."""

import math
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from incubator.money.journal import Entry, Journal
from incubator.money.prices import Rates, tier_factor
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Manifest, ProviderSpend, StepName, Tokens
from incubator.schemas.settings import MAX_OUTPUT_TOKENS, Settings

_ROUNDING_USD = 1e-9


@dataclass(frozen=True)
class Shortfall:
    """Why a reservation does not fit."""

    reason: str
    may_ease: bool = False
    """Another run holds money that it will partly give back."""


# Takes a month, this run's spent and held dollars in it, and how much more it wants to hold.
MonthlyClaim = Callable[[str, float, float, float], Shortfall | None]


def dollars(usd: float) -> str:
    return f"${usd:.4f}" if 0 < usd < 0.1 and round(usd, 2) != usd else f"${usd:,.2f}"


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
        self._models |= {WEB_SEARCH: settings.search.type} if settings.search else {}
        self._rates = rates
        self._journal = journal
        self._claim = claim
        self._lock = threading.Lock()
        self._held: dict[str, Entry] = {}
        self._closed: list[Entry] = []
        # Exact, since a running total of floats would depend on the order calls ended in.
        self._spent_by_month: dict[str, Fraction] = defaultdict(Fraction)
        self._markups = dict.fromkeys(self._models, 1.0)
        self._outgrown_caps: dict[tuple[str, StepName], int] = {}
        for entry in journal.read():
            self._close(self._priced(entry) if entry.cost_usd is None else entry)

    @property
    def spent(self) -> float:
        with self._lock:
            return self._spent()

    def carry_over(self, earlier: Manifest) -> None:
        """What `run.json` counted stays counted, even if the journal has since lost its lines."""
        for name, spend in earlier.providers.items():
            counted = math.fsum(entry.counted_usd for entry in self._closed if entry.provider == name)
            if (lost := (spend.cost_usd or 0) - counted) > _ROUNDING_USD:
                at = earlier.finished_at or earlier.started_at
                self._close(Entry(attempt="", call="", step="preflight", provider=name, at=at, cost_usd=lost))

    def cap_needed(self, provider: str, step: StepName) -> int:
        """Twice the highest output cap that has cut this seat off at this step, resumes included."""
        return min(2 * self._outgrown_caps.get((provider, step), 0), MAX_OUTPUT_TOKENS)

    def reserve(
        self, provider: str, call: str, step: StepName, input_tokens: int, output_tokens: int
    ) -> Entry | Shortfall:
        """Holds the most that an attempt within these counts can cost."""
        rates = self._rates[provider]
        usd = rates.worst_case(input_tokens, output_tokens) * self._markups[provider] if rates else 0
        with self._lock:
            spent = self._spent()
            held = math.fsum(hold.counted_usd for hold in self._held.values())
            if usd and spent + held + usd > self.budget:
                return Shortfall(
                    f"The budget of {dollars(self.budget)} ran out: {dollars(spent)} is counted against it, "
                    f"and the next call could cost {dollars(usd)}."
                )
            hold = Entry(
                attempt=secrets.token_hex(8),
                call=call,
                step=step,
                provider=provider,
                at=datetime.now(UTC),
                max_output_tokens=output_tokens,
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
        self,
        hold: Entry,
        tokens: Tokens | None,
        *,
        billed: bool,
        usable: bool,
        seconds: float,
        format_refused: bool = False,
        cut_off: bool = False,
        service_tier: str = "",
        charged_usd: float | None = None,
    ) -> None:
        """An attempt that may have been billed but reported no usage keeps its worst case."""
        unconfirmed = hold.unconfirmed_usd if billed and tokens is None and charged_usd is None else 0
        outcome = {
            "settled": True,
            "usable": usable,
            "seconds": seconds,
            "unconfirmed_usd": unconfirmed,
            "format_refused": format_refused,
            "cut_off": cut_off,
            "service_tier": service_tier,
            "tokens": tokens,
            "cost_usd": charged_usd,
        }
        entry = hold.model_copy(update=outcome)
        if charged_usd is None:
            entry = self._priced(entry)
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
        by_provider, by_month = defaultdict(list), defaultdict(list)
        for entry in entries:
            by_provider[entry.provider].append(entry)
            by_month[entry.month].append(entry.counted_usd)
        providers = {name: self._spend(name, by_provider[name]) for name in self._models}
        costs = [spend.cost_usd for spend in providers.values()]
        return {
            "providers": providers,
            "tokens": sum((spend.tokens for spend in providers.values()), Tokens()),
            "cost_usd": None if None in costs else math.fsum(filter(None, costs)),
            "unconfirmed_usd": math.fsum(spend.unconfirmed_usd for spend in providers.values()),
            "spend_by_month": {month: math.fsum(by_month[month]) for month in sorted(by_month)},
        }

    def _spend(self, provider: str, entries: list[Entry]) -> ProviderSpend:
        pipeline = [entry for entry in entries if entry.step != "preflight"]
        return ProviderSpend(
            model=self._models[provider],
            calls=sum(entry.usable for entry in pipeline),
            failed_attempts=sum(
                entry.settled and not (entry.usable or entry.format_refused) for entry in pipeline
            ),
            seconds=round(math.fsum(entry.seconds for entry in pipeline if entry.usable), 3),
            tokens=sum((entry.tokens for entry in entries if entry.tokens), Tokens()),
            cost_usd=math.fsum(entry.cost_usd or 0 for entry in entries) if self._rates[provider] else None,
            unconfirmed_usd=math.fsum(entry.unconfirmed_usd for entry in entries),
        )

    def _priced(self, entry: Entry) -> Entry:
        rates, tokens = self._rates[entry.provider], entry.tokens
        cost = None if rates is None else rates.cost(tokens, entry.at) * self._factor(entry) if tokens else 0
        return entry.model_copy(update={"cost_usd": cost})

    def _factor(self, entry: Entry) -> float:
        return tier_factor(entry.service_tier, self._models[entry.provider])

    def _close(self, entry: Entry) -> None:
        self._closed.append(entry)
        self._spent_by_month[entry.month] += Fraction(entry.counted_usd)
        # A seat that was once billed above the standard price may be again.
        self._markups[entry.provider] = max(self._markups[entry.provider], self._factor(entry))
        if entry.cut_off and entry.step != "preflight":
            seat = (entry.provider, entry.step)
            self._outgrown_caps[seat] = max(self._outgrown_caps.get(seat, 0), entry.max_output_tokens)

    def _spent(self) -> float:
        return float(sum(self._spent_by_month.values()))

    def _claim_month(self, month: str, more: float = 0) -> Shortfall | None:
        if self._claim is None:
            return None
        held = math.fsum(entry.counted_usd for entry in self._held.values() if entry.month == month)
        return self._claim(month, float(self._spent_by_month[month]), held, more)
