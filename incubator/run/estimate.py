"""What a run would cost, for `--estimate-cost` and for forms. No model is called."""

from collections.abc import Mapping
from dataclasses import dataclass

from incubator.config.options import Common
from incubator.config.resolve import Setup
from incubator.errors import ConfigError
from incubator.money.estimate import Forecast, coverage, estimate
from incubator.money.likely import Experience
from incubator.money.meter import dollars
from incubator.money.prices import rates_of
from incubator.report.text import counted, money
from incubator.run.jobs.ask import AskJob
from incubator.run.jobs.backtest import BacktestJob
from incubator.run.jobs.base import Job
from incubator.run.jobs.check import CheckJob
from incubator.run.jobs.incubate import DevelopJob, IncubateJob
from incubator.run.jobs.screen import ScreenJob
from incubator.run.opening import checked_rates, resolve
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.kinds import Kind

JOBS: dict[Kind, type[Job]] = {
    "run": IncubateJob,
    "develop": DevelopJob,
    "screen": ScreenJob,
    "backtest": BacktestJob,
    "check": CheckJob,
    "ask": AskJob,
}


@dataclass(frozen=True)
class Line:
    """A seat, the search service or the total. A cost is None where a price is unknown."""

    name: str
    low: Forecast
    likely: Forecast
    high: Forecast
    model: str = ""
    price: tuple[float, float] | None = None
    """USD per million tokens in and out."""


@dataclass(frozen=True)
class Estimate:
    headline: str
    seats: list[Line]
    total: Line
    notes: list[str]


def estimate_run(options: Common) -> Estimate:
    """Raises ConfigError for settings or files that a run would refuse."""
    setup = resolve(options)
    settings, notices = setup.settings, list(setup.notices)
    job, rates = JOBS[settings.kind](setup, notices.append), rates_of(settings)
    fewest, most = list(job.planned(high=False)), list(job.planned(high=True))
    low, high = estimate(settings, fewest, rates, high=False), estimate(settings, most, rates, high=True)
    earlier = Experience(setup.out, settings)
    likely = earlier.likely(fewest, most, rates)
    for name, forecast in likely.items():
        # What was measured overrules what is assumed.
        low[name], _, high[name] = sorted([low[name], forecast, high[name]], key=lambda f: f.cost_usd or 0)

    models = {seat.name: seat.model for seat in settings.providers}
    prices = {name: price.per_million() for name in models if (price := rates[name])}
    models |= {WEB_SEARCH: settings.search.type} if settings.search else {}
    seats = [Line(n, low[n], likely[n], high[n], model, prices.get(n)) for n, model in models.items()]
    least, usual, utmost = (sum(each.values(), Forecast()) for each in (low, likely, high))
    basis = f"your last {counted(earlier.runs, 'run')} like it" if earlier.runs else "assumed lengths"
    headline = (
        f"Likely cost: {money(usual.cost_usd)} for about {counted(round(usual.calls), 'call')}, "
        f"going by {basis}. The range is {money(least.cost_usd)} to {money(utmost.cost_usd)}."
    )
    notes = [
        *notices,
        job.estimate_note,
        *_verdict(job.setup, low, high),
        *(["What is left of monthly_budget may be less."] if settings.pipeline.monthly_budget else []),
        *(["These figures include finished calls."] if setup.resume_dir and not settings.criteria else []),
        *(["The providers are simulated."] if settings.simulated else []),
    ]
    if usual.cost_usd is None:
        headline = "The cost is unknown, for want of a price."
    return Estimate(headline, seats, Line("Total", least, usual, utmost), notes)


def _verdict(setup: Setup, low: Mapping[str, Forecast], high: Mapping[str, Forecast]) -> list[str]:
    try:
        rates = checked_rates(setup)
    except ConfigError as error:
        return f"A run would be refused. {error}".split("\n")
    if None in rates.values():
        return ["The budget does not cover a provider whose cost is unknown. Set its `price` in the config."]
    budget = setup.settings.pipeline.budget
    return [f"The budget of {dollars(budget)} {coverage(budget, low, high)} this range."]
