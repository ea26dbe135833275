"""A plan's cash and revenue over 36 months, as SVG."""

import math

from incubator.report.pages import render
from incubator.schemas.numbers import Numbers
from incubator.ventures.sums import compute, months


def cash_chart(numbers: Numbers) -> str:
    """The chart, for a page or as a file. It holds no text of a user's or a model's."""
    series = months(numbers)
    cash = [numbers.raise_amount.value, *(month.cash for month in series)]
    revenue = [12 * month.revenue for month in series]
    ticks = _ticks(min(0, *cash), max(1, *cash, *revenue))
    return render(
        "chart.svg",
        currency=numbers.currency,
        cash=cash,
        revenue=revenue,
        ticks={tick: _compact(tick) for tick in ticks},
        share=lambda value: (ticks[-1] - value) / (ticks[-1] - ticks[0]),
        runway=compute(numbers).runway_months,
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round values that take in both ends."""
    least = (high - low) / 5
    power = 10 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _compact(value: float) -> str:
    """A figure in short, such as 1.5M."""
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")):
        if abs(value) >= size * 0.9995:
            return f"{value / size:.3g}{letter}"
    return f"{value:z.3g}"
