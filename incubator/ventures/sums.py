"""The sums of a plan: 36 months of customers and cash, and what follows from them."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from incubator.schemas.numbers import Computed, Numbers, Share

MONTHS = 36
SAFE_RUNWAY = 18
SWING = 0.25


class Month(NamedTuple):
    number: int
    new_customers: float
    customers: float
    revenue: float
    """Of this month alone."""
    spent: float
    """On selling and on costs."""
    cash_flow: float
    cash: float


class Swing(NamedTuple):
    """The cash at month 36 with one assumption a quarter lower, and a quarter higher. A share stops at 1."""

    field: str
    lower: float
    higher: float
    cash_if_lower: float
    cash_if_higher: float


def months(numbers: Numbers) -> list[Month]:
    return _months(numbers.values())


def compute(numbers: Numbers) -> Computed:
    given, series = numbers.values(), months(numbers)
    price, cost, raised = given["price"], given["acquisition_cost"], given["raise_amount"]
    profit = price * given["gross_margin"]
    # In cents, so that a rounding error never ends the runway or breaks even.
    runway = next((month.number - 1 for month in series if round(month.cash, 2) < 0), None)
    computed = Computed(
        tam=given["buyers"] * price,
        sam=given["reachable_buyers"] * price,
        arr=[month.customers * price for month in series[11::12]],
        payback_months=_ratio(12 * cost, profit),
        ltv_to_cac=_ratio(profit, given["yearly_churn"] * cost),
        runway_months=runway,
        lowest_cash=min(month.cash for month in series),
        break_even_month=next((month.number for month in series if round(month.cash_flow, 2) > 0), None),
        dilution=_ratio(raised, raised + given["pre_money"]),
        problems=[],
    )
    return computed.model_copy(update={"problems": _problems(numbers, computed, series)})


def swings(numbers: Numbers) -> list[Swing]:
    """The assumptions that move the cash at month 36, the one that moves it most first."""
    given, found = numbers.values(), []
    for field, value in given.items():
        ceiling = 1 if isinstance(getattr(numbers, field), Share) else math.inf
        lower, higher = value * (1 - SWING), min(value * (1 + SWING), ceiling)
        low, high = (_months(given | {field: moved})[-1].cash for moved in (lower, higher))
        # The size of the round is a choice, and no guess.
        if low != high and field != "raise_amount":
            found.append(Swing(field, lower, higher, low, high))
    return sorted(found, key=lambda swing: -round(abs(swing.cash_if_higher - swing.cash_if_lower), 2))


def with_sums(written: dict[str, Any], fixed: Mapping[str, float | str]) -> dict[str, Any]:
    """A plan as its founder wrote it, with the studio's own numbers and all that code works out."""
    if "numbers" not in written:
        return written  # It was paid for under an earlier release, and states its own figures.
    own = {
        name: value if name == "currency" else {"basis": "Set by the studio.", "value": value}
        for name, value in fixed.items()
    }
    numbers = Numbers.model_validate(written["numbers"] | own)
    computed, say = compute(numbers), partial(in_currency, currency=numbers.currency)
    market = {
        "tam": f"{say(computed.tam)} a year",
        "sam": f"{say(computed.sam)} a year",
        "som": f"{say(computed.arr[-1])} a year by month {MONTHS}",
    }
    ask = {
        "amount": say(numbers.raise_amount.value),
        "proposed_valuation": f"{say(numbers.pre_money.value)} pre-money",
    }
    return written | {
        "numbers": numbers,
        "computed": computed,
        "fixed": list(fixed),
        "market": written["market"] | market,
        "funding_ask": written["funding_ask"] | ask,
    }


def in_currency(value: float, currency: str) -> str:
    """A sum with its currency, as in "EUR 5,400". Only a small sum shows its cents."""
    cents = abs(value) < 100 and round(value, 2) != round(value)
    return f"{currency} {value:z,.{2 if cents else 0}f}"


def _months(given: Mapping[str, float]) -> list[Month]:
    series, customers, cash = [], 0.0, given["raise_amount"]
    for number in range(1, MONTHS + 1):
        year = (number + 11) // 12
        new = given[f"new_customers_{year}"] / 12
        customers = customers * (1 - given["yearly_churn"] / 12) + new
        revenue = customers * given["price"] / 12
        spent = new * given["acquisition_cost"] + given[f"monthly_costs_{year}"]
        cash_flow = revenue * given["gross_margin"] - spent
        cash += cash_flow
        series.append(Month(number, new, customers, revenue, spent, cash_flow, cash))
    return series


def _ratio(above: float, below: float) -> float | None:
    return above / below if below and math.isfinite(above / below) else None


def _problems(numbers: Numbers, computed: Computed, series: list[Month]) -> list[str]:
    given, currency, problems = numbers.values(), numbers.currency, []
    if computed.runway_months is not None and computed.runway_months < SAFE_RUNWAY:
        problems.append(
            f"The cash runs out in month {computed.runway_months + 1}, which is under {SAFE_RUNWAY} months "
            f"of runway. At its lowest it is {in_currency(-computed.lowest_cash, currency)} short."
        )
    most, reachable = max(month.customers for month in series), given["reachable_buyers"]
    if round(most) > reachable:
        problems.append(f"It has {most:,.0f} customers at its peak, but {reachable:,.0f} reachable buyers.")
    if reachable > given["buyers"]:
        problems.append(f"It has {reachable:,.0f} reachable buyers, but {given['buyers']:,.0f} in all.")
    cost = given["acquisition_cost"]
    if computed.payback_months is None and cost:
        problems.append(f"A customer costs {in_currency(cost, currency)} to win, and brings no gross profit.")
    elif computed.ltv_to_cac is not None and round(computed.ltv_to_cac, 9) < 1:
        problems.append(
            f"A customer leaves before paying back: each costs {in_currency(cost, currency)} to win, "
            f"and brings {in_currency(computed.ltv_to_cac * cost, currency)} of gross profit in all."
        )
    return problems
