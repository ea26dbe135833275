"""Holds a run to its budget: each attempt's worst case is reserved before it is sent."""

import math
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, Literal

from incubator.money.journal import ROUNDING_USD, Charge, Journal
from incubator.money.prices import Rates, tier_factor
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Manifest, ProviderSpend, StepName, Tokens
from incubator.schemas.settings import MAX_OUTPUT_TOKENS, Settings


@dataclass(frozen=True)
class Shortfall:
    """Why a reservation does not fit."""

    reason: str
    may_ease: bool = False
    """Another run holds money that it will partly give back."""
    cause: Literal["budget", "monthly_budget", "other"] = "budget"


# Takes a month, this run's spent and held dollars in it, and how much more it wants to hold.
MonthlyClaim = Callable[[str, float, float, float], Shortfall | None]


def dollars(usd: float) -> str:
    return f"${max(usd, 0.0001):.4f}" if 0 < usd < 0.1 and round(usd, 2) != usd else f"${usd:,.2f}"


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
        self._held: dict[str, Charge] = {}
        self._closed: list[Charge] = []
        # Exact, since a running total of floats would depend on the order calls ended in.
        self._spent_by_month: dict[str, Fraction] = defaultdict(Fraction)
        self._markups = dict.fromkeys(self._models, 1.0)
        self._outgrown_caps: dict[tuple[str, StepName], int] = {}
        for charge in journal.read():
            self._close(self._priced(charge) if charge.cost_usd is None else charge)

    @property
    def spent(self) -> float:
        with self._lock:
            return self._spent()

    def carry_over(self, earlier: Manifest) -> None:
        """Keeps what `run.json` counted, even if the journal has since lost its lines."""
        for name, spend in earlier.providers.items():
            counted = math.fsum(charge.counted_usd for charge in self._closed if charge.provider == name)
            if (lost := (spend.cost_usd or 0) - counted) > ROUNDING_USD:
                at = earlier.finished_at or earlier.started_at
                self._close(
                    Charge(attempt="", call="", step="preflight", provider=name, at=at, cost_usd=lost)
                )

    def cap_needed(self, provider: str, step: StepName) -> int:
        """Twice the highest output cap that has cut this seat off at this step, resumes included."""
        return min(2 * self._outgrown_caps.get((provider, step), 0), MAX_OUTPUT_TOKENS)

    def reserve(
        self, provider: str, call: str, step: StepName, input_tokens: int, output_tokens: int
    ) -> Charge | Shortfall:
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
            hold = Charge(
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

    def commit(self, hold: Charge) -> None:
        """Writes a hold down before its attempt is sent, so that a kill cannot hide what it cost."""
        self._journal.append(hold)

    def cancel(self, hold: Charge) -> None:
        """Gives back a hold that was never committed."""
        with self._lock:
            del self._held[hold.attempt]
            self._claim_month(hold.month)

    def settle(
        self,
        hold: Charge,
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
        """Replaces a hold by its cost. One that may be billed but reported no usage stays as it is."""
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
        charge = hold.model_copy(update=outcome)
        if charged_usd is None:
            charge = self._priced(charge)
        with self._lock:
            del self._held[hold.attempt]
            self._close(charge)
            if hold.counted_usd:
                self._claim_month(hold.month)
        self._journal.append(charge)

    def totals(self) -> dict[str, Any]:
        """The fields of `run.json` that are about spend. Attempts in flight count as unconfirmed."""
        with self._lock:
            charges = [*self._closed, *self._held.values()]
        by_provider, by_month = defaultdict(list), defaultdict(list)
        for charge in charges:
            by_provider[charge.provider].append(charge)
            by_month[charge.month].append(charge.counted_usd)
        providers = {name: self._spend(name, by_provider[name]) for name in self._models}
        costs = [spend.cost_usd for spend in providers.values()]
        return {
            "providers": providers,
            "tokens": sum((spend.tokens for spend in providers.values()), Tokens()),
            "cost_usd": None if None in costs else math.fsum(filter(None, costs)),
            "unconfirmed_usd": math.fsum(spend.unconfirmed_usd for spend in providers.values()),
            "spend_by_month": {month: math.fsum(by_month[month]) for month in sorted(by_month)},
        }

    def _spend(self, provider: str, charges: list[Charge]) -> ProviderSpend:
        pipeline = [charge for charge in charges if charge.step != "preflight"]
        return ProviderSpend(
            model=self._models[provider],
            calls=sum(charge.usable for charge in pipeline),
            failed_attempts=sum(
                charge.settled and not (charge.usable or charge.format_refused) for charge in pipeline
            ),
            seconds=round(math.fsum(charge.seconds for charge in pipeline if charge.usable), 3),
            tokens=sum((charge.tokens for charge in charges if charge.tokens), Tokens()),
            cost_usd=math.fsum(charge.cost_usd or 0 for charge in charges) if self._rates[provider] else None,
            unconfirmed_usd=math.fsum(charge.unconfirmed_usd for charge in charges),
        )

    def _priced(self, charge: Charge) -> Charge:
        rates, tokens = self._rates[charge.provider], charge.tokens
        cost = (
            None if rates is None else rates.cost(tokens, charge.at) * self._factor(charge) if tokens else 0
        )
        return charge.model_copy(update={"cost_usd": cost})

    def _factor(self, charge: Charge) -> float:
        return tier_factor(charge.service_tier, self._models[charge.provider])

    def _close(self, charge: Charge) -> None:
        self._closed.append(charge)
        self._spent_by_month[charge.month] += Fraction(charge.counted_usd)
        # A seat that was once billed above the standard price may be again.
        self._markups[charge.provider] = max(self._markups[charge.provider], self._factor(charge))
        if charge.cut_off and charge.step != "preflight":
            seat = (charge.provider, charge.step)
            self._outgrown_caps[seat] = max(self._outgrown_caps.get(seat, 0), charge.max_output_tokens)

    def _spent(self) -> float:
        return float(sum(self._spent_by_month.values()))

    def _claim_month(self, month: str, more: float = 0) -> Shortfall | None:
        if self._claim is None:
            return None
        held = math.fsum(charge.counted_usd for charge in self._held.values() if charge.month == month)
        return self._claim(month, float(self._spent_by_month[month]), held, more)
