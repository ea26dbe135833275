"""What a run would cost, from its settings alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from incubator.judging.cast import Cast
from incubator.money.prices import FLEX_SHARE, Rates
from incubator.schemas.ideas import SourceRow
from incubator.schemas.run import Tokens
from incubator.schemas.steps import EARLIEST_STOP_ROUND, IDEAS, REPEAT_CHECK, SELECTION, Step, chain

CHARACTERS_PER_TOKEN = 4
COVERS = "covers"
# Assumed sizes in tokens. They have not been checked against a live vendor.
_LOW_BRIEF, _HIGH_BRIEF = 400, 1000
_COMPANIES = 400
# The low end is terse replies with no thinking. The high end is long ones after as much thinking.
_LOW_SIZE, _HIGH_SIZE, _HIGH_THINKING = 0.4, 1.5, 1500
_THINKING_AT_EFFORT = {"none": 0, "minimal": 250, "low": 500, "xhigh": 3000, "max": 3000}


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
    cast: Cast, rates: Mapping[str, Rates | None], own_ideas: Sequence[SourceRow], *, high: bool
) -> dict[str, Forecast]:
    """Per provider. Low stops at the first round allowed; high runs every round and repeat check."""
    settings = cast.settings
    characters = sum(
        len(row.description) + sum(len(d.label + d.value) for d in row.context) for row in own_ideas
    )
    idea = max(IDEAS.tokens, characters // CHARACTERS_PER_TOKEN // max(len(own_ideas), 1))
    brief, size = (_HIGH_BRIEF, _HIGH_SIZE) if high else (_LOW_BRIEF, _LOW_SIZE)
    mandate = brief + len(settings.thesis + settings.pipeline.sector_focus) // CHARACTERS_PER_TOKEN
    forecasts = {name: Forecast(cost_usd=0 if price else None) for name, price in rates.items()}
    for (provider, step, quoted), count in Counter(_calls(cast, idea, high)).items():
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


def _calls(cast: Cast, idea: int, high: bool) -> Iterator[tuple[str, Step, int]]:
    """Each call's provider, step and quoted tokens. `idea` is an idea's mean length."""
    settings, pipeline = cast.settings, cast.settings.pipeline
    count = pipeline.ideas_per_provider
    skipped = {
        IDEAS: bool(settings.ideas_file),
        SELECTION: bool(settings.ideas_file) or count == 1,
        REPEAT_CHECK: not high,
    }
    # How many answers of a step there are to quote, where that is not one.
    answers = {"ideas": count, "feedback": count * len(cast.feedback_panels[0])}
    answers["review"] = len(cast.teams[0].advisors)
    steps = chain(pipeline, None if high else min(EARLIEST_STOP_ROUND, pipeline.max_iterations))
    written = {step.name: step.tokens * answers.get(step.name, 1) for step, _ in steps}
    for step, number in steps:
        quoted = idea + sum(written[name] for name in step.reads)
        quoted += _COMPANIES * bool(settings.companies_file and step.stage != "ideate")
        for provider in [] if skipped.get(step) else cast.asked(step, number):
            yield provider, step, 2 * quoted if step.role == "pairs" else quoted
