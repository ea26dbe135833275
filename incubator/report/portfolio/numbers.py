"""The topics of a memo that show a plan's numbers and experiments."""

from dataclasses import replace

from incubator.report.outline import Chart, Figure, Point, Quote, Table, Tone, Topic, labelled
from incubator.report.portfolio.chart import cash_chart
from incubator.report.text import counted
from incubator.schemas.numbers import Numbers, Share
from incubator.schemas.plans import Experiment, Plan
from incubator.ventures.sums import MONTHS, compute, in_currency, months, swings

LABELS = {
    "buyers": "Buyers",
    "reachable_buyers": "Reachable buyers",
    "price": "Price a year",
    "gross_margin": "Gross margin",
    "yearly_churn": "Churn a year",
    "acquisition_cost": "Cost to win a customer",
    **{f"new_customers_{year}": f"New customers, year {year}" for year in (1, 2, 3)},
    **{f"monthly_costs_{year}": f"Monthly costs, year {year}" for year in (1, 2, 3)},
    "raise_amount": "To raise",
    "pre_money": "Pre-money valuation",
}
MOST_SWINGS = 5
_OUTCOMES: dict[str, Tone] = {"passed": "good", "failed": "bad", "unclear": "warn"}


def unit_of(numbers: Numbers, field: str) -> str:
    if isinstance(getattr(numbers, field), Share):
        return "share"
    return "count" if "buyers" in field or "customers" in field else "money"


def stated(numbers: Numbers) -> dict[str, str]:
    """Each assumption in words, by its field."""
    return {
        field: {
            "share": f"{100 * value:.4g}%",
            "count": f"{value:,.1f}".removesuffix(".0"),
            "money": in_currency(value, numbers.currency),
        }[unit_of(numbers, field)]
        for field, value in numbers.values().items()
    }


def worked_out(numbers: Numbers) -> dict[str, str]:
    """What follows from the assumptions, by its label."""
    sums, currency = compute(numbers), numbers.currency
    runway, even = sums.runway_months, sums.break_even_month
    return {
        "Runway": f"over {MONTHS} months" if runway is None else counted(runway, "month"),
        "Break-even": f"not by month {MONTHS}" if even is None else f"month {even}",
        "Payback": "never" if sums.payback_months is None else f"{sums.payback_months:,.1f} months",
        "Lowest cash": in_currency(sums.lowest_cash, currency),
        **{f"Revenue rate, month {12 * n}": in_currency(arr, currency) for n, arr in enumerate(sums.arr, 1)},
        "Lifetime profit to cost": "not defined"
        if sums.ltv_to_cac is None
        else f"{sums.ltv_to_cac:,.1f} to 1",
        "Total market": in_currency(sums.tam, currency),
        "Reachable market": in_currency(sums.sam, currency),
        "Dilution": "not defined" if sums.dilution is None else f"{sums.dilution:.0%}",
    }


def all_figures(numbers: Numbers) -> dict[str, str]:
    """The assumptions and what follows from them, by their labels."""
    return {LABELS[field]: value for field, value in stated(numbers).items()} | worked_out(numbers)


def outlook(numbers: Numbers, chart_file: str = "") -> Topic:
    return Topic(
        "The numbers",
        "Code worked these out from the plan's assumptions. They are no forecast.",
        chart=Chart(cash_chart(numbers), chart_file),
        figures=[Figure(label, value) for label, value in worked_out(numbers).items()],
        points=[Point(problem, "Problem", tone="bad") for problem in compute(numbers).problems],
    )


def assumptions(numbers: Numbers) -> Topic:
    rows = [[LABELS[field], value, getattr(numbers, field).basis] for field, value in stated(numbers).items()]
    return Topic("The assumptions", table=Table(["Assumption", "Value", "Basis"], rows, wordy=True))


def what_matters(numbers: Numbers) -> Topic:
    cash, currency = months(numbers)[-1].cash, numbers.currency
    rows = [
        [
            LABELS[swing.field],
            in_currency(swing.cash_if_lower, currency),
            in_currency(swing.cash_if_higher, currency),
        ]
        for swing in swings(numbers)[:MOST_SWINGS]
    ]
    note = (
        f"Cash at month {MONTHS} is {in_currency(cash, currency)}. "
        "This is what it becomes if one assumption moves."
    )
    table = Table(["Assumption", "A quarter lower", "A quarter higher"], rows)
    return Topic("What matters most", note, table) if rows else Topic("")


def changed_numbers(first: Plan, last: Plan) -> list[list[str]]:
    """A row for each assumption that differs, then each result."""
    before, after = (all_figures(plan.numbers) if plan.numbers else {} for plan in (first, last))
    rows = [[label, before.get(label, "not stated"), value] for label, value in after.items()]
    return [row for row in rows if row[1] != row[2]]


def experiment_texts(experiment: Experiment) -> dict[str, str]:
    return {
        "What must be true": experiment.assumption,
        "Test": experiment.test,
        "Pass mark": experiment.pass_mark,
        "Cost": f"{experiment.cost} · {counted(experiment.days, 'day')}",
    }


def first_experiment(plan: Plan) -> Topic:
    if not plan.experiments:
        return Topic("")
    first, *later = (Topic("", points=labelled(experiment_texts(one))) for one in plan.experiments)
    parts = [replace(one, title=f"Experiment {number}") for number, one in enumerate(later, 2)]
    return replace(first, title="Run this experiment first", parts=parts)


def results(plan: Plan) -> Topic:
    """What the studio reported, against the marks that were set beforehand. The newest comes first."""
    points = [
        Point(
            f"{result.experiment.assumption}\nPass mark: {result.experiment.pass_mark}\n{result.explanation}",
            result.outcome.capitalize(),
            by="the founder's reading of your report",
            tone=_OUTCOMES[result.outcome],
            quotes=[Quote(result.quote, result.source)],
        )
        for result in reversed(plan.results)
    ]
    return Topic("Results so far", points=points)
