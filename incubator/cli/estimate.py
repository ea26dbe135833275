"""`incubator run --estimate-cost`."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from incubator.config.options import Options
from incubator.config.resolve import Setup
from incubator.errors import ConfigError
from incubator.judging.cast import Cast, deal_ventures
from incubator.money.estimate import Forecast, coverage, estimate
from incubator.money.meter import dollars
from incubator.money.prices import rates_for
from incubator.report.text import money, plain
from incubator.run.opening import checked_rates, resolve


def print_estimate(options: Options) -> None:
    setup = resolve(options)
    settings, own_ideas = setup.settings, len(setup.ideas)
    cast = Cast(settings, deal_ventures(settings, own_ideas, settings.roles.founders), own_ideas)
    rates = {provider.name: rates_for(provider) for provider in settings.providers}
    low, high = (estimate(cast, rates, setup.ideas, high=end) for end in (False, True))
    least, most = sum(low.values(), Forecast()), sum(high.values(), Forecast())

    table = Table(
        "Provider", "Model", "Calls", "Input tokens", "Output tokens", "Cost", box=None, pad_edge=False
    )
    for seat in settings.providers:
        table.add_row(seat.name, Text(plain(seat.model)), *_ranges(low[seat.name], high[seat.name]))
    table.add_row("Total", "", *_ranges(least, most), style="bold")

    notes = [
        *setup.notices,
        "The low end has terse replies, no thinking and an early stop. The high end has long replies, "
        "thinking, every round and every repeat check. Retries and replacement ideas come on top.",
        *_verdict(setup, low, high),
        *(["What is left of monthly_budget may be less."] if settings.pipeline.monthly_budget else []),
        *(["These figures are for the whole run, finished calls included."] if setup.resume_dir else []),
        *(["The providers are simulated."] if settings.simulated else []),
        "No model was called.",
    ]
    console = Console()
    if not console.is_terminal:
        console.width = 200
    console.print(table)
    console.print()
    for note in notes:
        console.print(plain(note), markup=False, highlight=False)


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
