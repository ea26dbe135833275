"""The price of everything that a run pays for: its seats, and the search service."""

from dataclasses import dataclass
from datetime import datetime

from incubator.money.prices import Rates, rates_for
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings


@dataclass(frozen=True)
class _Flat(Rates):
    usd: float

    def cost(self, tokens: Tokens, at: datetime | None = None) -> float:
        return self.usd

    def worst_case(self, input_tokens: int, output_tokens: int, at: datetime | None = None) -> float:
        return self.usd


def rates_of(settings: Settings) -> dict[str, Rates | None]:
    """None where the price is unknown."""
    rates = {seat.name: rates_for(seat) for seat in settings.providers}
    return rates | ({WEB_SEARCH: _Flat((), settings.search.worst_case_usd)} if settings.search else {})
