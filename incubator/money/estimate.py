"""What a run would cost, from its settings alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from incubator.money.prices import FLEX_SHARE, Rates
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings
from incubator.schemas.steps import IDEAS, SEARCH, Step

CHARACTERS_PER_TOKEN = 4
COVERS = "covers"
_DRAFTS = 100
"""The tokens of one-line drafts that come before each idea."""
# Assumed sizes in tokens. They have not been checked against a live vendor.
_COMPANIES, _EVIDENCE = 400, 2_000
_HIGH_THINKING = 1500
_THINKING_AT_EFFORT = {"none": 0, "minimal": 250, "low": 500, "xhigh": 3000, "max": 3000}


class Lengths(NamedTuple):
    brief: int
    """The tokens of a prompt's standing text."""
    size: float
    """Multiplies the usual length of an answer."""
    thinking: float
    """The share of the most thinking."""


LOW, MIDDLE, HIGH = Lengths(400, 0.4, 0), Lengths(700, 1, 0.4), Lengths(1000, 1.5, 1)

Planned = tuple[str, Step, int]
"""A call's provider, its step, and how many tokens its prompt quotes."""


@dataclass(frozen=True)
class Forecast:
    calls: float = 0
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
    tokens_of = partial(assumed_tokens, settings, lengths=HIGH if high else LOW)
    return priced(settings, Counter(calls), rates, tokens_of, at_worst=high)


def priced(
    settings: Settings,
    counts: Mapping[Planned, float],
    rates: Mapping[str, Rates | None],
    tokens_of: Callable[[Planned], Tokens],
    *,
    at_worst: bool = False,
) -> dict[str, Forecast]:
    """Each provider's forecast, given how often each call is made and how many tokens it takes."""
    forecasts = {name: Forecast(cost_usd=0 if price else None) for name, price in rates.items()}
    for call, count in counts.items():
        provider, step, _ = call
        if step is SEARCH:
            assert settings.search
            forecasts[provider] += Forecast(count, Tokens(), count * settings.search.worst_case_usd)
            continue
        tokens, cost = tokens_of(call), None
        if price := rates[provider]:
            # Some vendors charge by the hour of day, and the run may start at any.
            least = price.cost(tokens) * (FLEX_SHARE if settings.provider(provider).flex else 1)
            cost = count * (price.worst_case(tokens.input, tokens.output) if at_worst else least)
        forecasts[provider] += Forecast(count, tokens.times(count), cost)
    return forecasts


def assumed_tokens(settings: Settings, call: Planned, lengths: Lengths) -> Tokens:
    provider, step, quoted = call
    mandate = len(settings.thesis + settings.pipeline.sector_focus) // CHARACTERS_PER_TOKEN
    written = (step.tokens + _DRAFTS) * settings.pipeline.ideas_per_provider if step is IDEAS else step.tokens
    effort = settings.provider(provider).effort_for(bulk=step.bulk)
    thinking = _THINKING_AT_EFFORT.get(effort or "", _HIGH_THINKING)
    return Tokens(
        input=lengths.brief + mandate + int(quoted * lengths.size),
        output=int(written * lengths.size + thinking * lengths.thinking),
    )


def context_tokens(settings: Settings) -> int:
    """The tokens of near companies and evidence in a prompt that shows them."""
    return _COMPANIES * bool(settings.companies_file) + _EVIDENCE * bool(settings.search)
