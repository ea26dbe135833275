"""What a run would cost, from its settings alone."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from incubator.money.prices import FLEX_SHARE, Rates
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings
from incubator.schemas.steps import IDEAS, SEARCH, Step

CHARACTERS_PER_TOKEN = 4
COVERS = "covers"
# Assumed sizes in tokens. They have not been checked against a live vendor.
_LOW_BRIEF, _HIGH_BRIEF = 400, 1000
_COMPANIES, _EVIDENCE = 400, 2_000
# The low end is terse replies with no thinking. The high end is long ones after as much thinking.
_LOW_SIZE, _HIGH_SIZE, _HIGH_THINKING = 0.4, 1.5, 1500
_THINKING_AT_EFFORT = {"none": 0, "minimal": 250, "low": 500, "xhigh": 3000, "max": 3000}

Planned = tuple[str, Step, int]
"""A call's provider, its step, and how many tokens its prompt quotes."""


@dataclass(frozen=True)
class Forecast:
    calls: int = 0
    tokens: Tokens = Tokens()  # noqa: RUF009 - frozen
    cost_usd: float | None = 0

    def __add__(self, other: "Forecast") -> "Forecast":
        cost = None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd
        return Forecast(self.calls + other.calls, self.tokens + other.tokens, cost)


def coverage(usd: float, low: Mapping[str, Forecast], high: Mapping[str, Forecast]) -> str:
    """How far an amount goes towards the calls whose price is known."""
    if usd >= known_cost(high):
        return COVERS
    return "may not cover" if usd >= known_cost(low) else "cannot cover"


def known_cost(forecasts: Mapping[str, Forecast]) -> float:
    return sum(forecast.cost_usd or 0 for forecast in forecasts.values())


def estimate(
    settings: Settings, calls: Iterable[Planned], rates: Mapping[str, Rates | None], *, high: bool
) -> dict[str, Forecast]:
    """The low or the high forecast for each provider."""
    brief, size = (_HIGH_BRIEF, _HIGH_SIZE) if high else (_LOW_BRIEF, _LOW_SIZE)
    mandate = brief + len(settings.thesis + settings.pipeline.sector_focus) // CHARACTERS_PER_TOKEN
    forecasts = {name: Forecast(cost_usd=0 if price else None) for name, price in rates.items()}
    for (provider, step, quoted), count in Counter(calls).items():
        if step is SEARCH:
            assert settings.search
            forecasts[provider] += Forecast(count, Tokens(), count * settings.search.worst_case_usd)
            continue
        written = step.tokens * (settings.pipeline.ideas_per_provider if step is IDEAS else 1)
        seat = settings.provider(provider)
        thinking = _THINKING_AT_EFFORT.get(seat.effort_for(bulk=step.bulk) or "", _HIGH_THINKING)
        read, wrote = mandate + int(quoted * size), int(written * size) + high * thinking
        cost = None
        if price := rates[provider]:
            # Some vendors charge by the hour of day, and the run may start at any.
            least = price.cost(Tokens(input=read, output=wrote)) * (FLEX_SHARE if seat.flex else 1)
            cost = count * (price.worst_case(read, wrote) if high else least)
        forecasts[provider] += Forecast(count, Tokens(input=read * count, output=wrote * count), cost)
    return forecasts


def beside_the_work(settings: Settings) -> int:
    """The tokens of near companies and evidence in a prompt that shows them."""
    return _COMPANIES * bool(settings.companies_file) + _EVIDENCE * bool(settings.search)
