"""`--estimate-cost`."""

from collections.abc import Mapping

from rich.console import Console

from incubator.config.options import Common
from incubator.config.resolve import Setup
from incubator.errors import ConfigError
from incubator.money.estimate import Forecast, coverage, estimate
from incubator.money.meter import dollars
from incubator.money.prices import rates_of
from incubator.report.outline import Table
from incubator.report.terminal import print_table, say
from incubator.report.text import money, plain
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
}


def print_estimate(options: Common) -> None:
    setup = resolve(options)
    settings, notices = setup.settings, list(setup.notices)
    job, rates = JOBS[settings.kind](setup, notices.append), rates_of(settings)
    low, high = (estimate(settings, job.planned(high=end), rates, high=end) for end in (False, True))
    least, most = sum(low.values(), Forecast()), sum(high.values(), Forecast())

    models = {seat.name: plain(seat.model) for seat in settings.providers}
    models |= {WEB_SEARCH: settings.search.type} if settings.search else {}
    rows = [[name, model, *_ranges(low[name], high[name])] for name, model in models.items()]
    rows.append(["Total", "", *_ranges(least, most)])
    table = Table(["Provider", "Model", "Calls", "Input tokens", "Output tokens", "Cost"], rows)

    notes = [
        *notices,
        job.estimate_note,
        *_verdict(setup, low, high),
        *(["What is left of monthly_budget may be less."] if settings.pipeline.monthly_budget else []),
        *(["These figures include finished calls."] if setup.resume_dir and not settings.criteria else []),
        *(["The providers are simulated."] if settings.simulated else []),
        "No model was called.",
    ]
    console = Console()
    if not console.is_terminal:
        console.width = 200
    print_table(console, table, wrapping=[0, 1])
    for note in ["", *notes]:
        say(console, plain(note))


def _ranges(low: Forecast, high: Forecast) -> list[str]:
    pairs = [
        (f"{low.calls:,}", f"{high.calls:,}"),
        (f"{low.tokens.input / 1000:,.0f}k", f"{high.tokens.input / 1000:,.0f}k"),
        (f"{low.tokens.output / 1000:,.0f}k", f"{high.tokens.output / 1000:,.0f}k"),
        (money(low.cost_usd), money(high.cost_usd)),
    ]
    return [least if least == most else f"{least}-{most}" for least, most in pairs]


def _verdict(setup: Setup, low: Mapping[str, Forecast], high: Mapping[str, Forecast]) -> list[str]:
    try:
        rates = checked_rates(setup)
    except ConfigError as error:
        return f"A run would be refused. {error}".split("\n")
    if None in rates.values():
        return ["The budget does not cover a provider whose cost is unknown. Set its `price` in the config."]
    budget = setup.settings.pipeline.budget
    return [f"The budget of {dollars(budget)} {coverage(budget, low, high)} this range."]
