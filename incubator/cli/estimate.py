"""`incubator run --estimate-cost`."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from incubator.config.options import Options
from incubator.money.estimate import Forecast, estimate
from incubator.money.meter import dollars
from incubator.money.prices import rates_for
from incubator.ranking.cast import Cast, deal_ventures
from incubator.report.text import money, plain
from incubator.runtime.opening import resolve


def print_estimate(options: Options) -> None:
    setup = resolve(options)
    settings, own_ideas = setup.settings, len(setup.ideas)
    cast = Cast(settings, deal_ventures(settings, own_ideas, settings.roles.founders), own_ideas)
    rates = {provider.name: rates_for(provider) for provider in settings.providers}
    low, high = estimate(cast, rates, high=False), estimate(cast, rates, high=True)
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
        _verdict(settings.pipeline.budget, least, most),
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


def _verdict(budget: float, least: Forecast, most: Forecast) -> str:
    if least.cost_usd is None or most.cost_usd is None:
        return "Set `price` in the config for each provider whose cost is unknown."
    covers = (
        "covers"
        if budget >= most.cost_usd
        else "may not cover"
        if budget >= least.cost_usd
        else "cannot cover"
    )
    return f"The budget of {dollars(budget)} {covers} this range."
