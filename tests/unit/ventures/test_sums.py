import json
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.errors import InvalidReply
from incubator.providers.reader import read_reply
from incubator.schemas.numbers import LARGEST, Computed, Numbers
from incubator.ventures.sums import compute, in_currency, months, swings
from tests.support.numbers import VALUES, numbers, stated

SHARES = ("gross_margin", "yearly_churn")
ANY_VALUES = st.fixed_dictionaries(
    {
        name: st.sampled_from([0, 1, 5e-324]) | st.floats(0, 1)
        if name in SHARES
        else st.sampled_from([0, 1, 5e-324, LARGEST]) | st.integers(0, 10**6) | st.floats(0, LARGEST)
        for name in VALUES
    }
)
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def test_a_plan_worked_by_hand():
    """One new customer a month and no churn: month m brings 100 m and costs 1,200."""
    won = {f"new_customers_{year}": 12 for year in (1, 2, 3)}
    costs = {f"monthly_costs_{year}": 500 for year in (1, 2, 3)}
    figures = {"price": 2400, "gross_margin": 0.5, "yearly_churn": 0, "acquisition_cost": 700}
    computed = compute(numbers(**won, **costs, **figures, raise_amount=5000, pre_money=15_000))
    assert computed.model_dump() == {
        "tam": 48_000_000,
        "sam": 14_400_000,
        "arr": [28_800, 57_600, 86_400],
        "payback_months": 7,
        "ltv_to_cac": None,
        "runway_months": 5,
        "lowest_cash": -1600,
        "break_even_month": 13,
        "dilution": 0.25,
        "problems": [
            "The cash runs out in month 6, which is under 18 months of runway. "
            "At its lowest it is EUR 1,600 short."
        ],
    }


@quick
@given(ANY_VALUES)
def test_any_values_give_finite_sums_that_can_be_stored(values):
    computed = compute(numbers(**values))
    json.dumps([computed.model_dump(), months(numbers(**values)), swings(numbers(**values))], allow_nan=False)
    assert Computed.model_validate_json(computed.model_dump_json()) == computed
    assert computed.dilution is None or 0 <= computed.dilution <= 1


@quick
@given(ANY_VALUES)
def test_the_months_agree_with_exact_arithmetic(values):
    exact = {name: Fraction(value) for name, value in values.items()}
    customers, cash, size = 0, exact["raise_amount"], exact["raise_amount"]
    for month, year in zip(months(numbers(**values)), sorted([1, 2, 3] * 12), strict=True):
        new = exact[f"new_customers_{year}"] / 12
        customers = customers * (1 - exact["yearly_churn"] / 12) + new
        earned = customers * exact["price"] / 12 * exact["gross_margin"]
        spent = new * exact["acquisition_cost"] + exact[f"monthly_costs_{year}"]
        cash, size = cash + earned - spent, size + earned + spent
        assert math.isclose(month.cash, cash, abs_tol=1e-9 + 1e-12 * size)


def test_what_cannot_be_worked_out_is_none():
    computed = compute(numbers(**dict.fromkeys(VALUES, 0)))
    unknown = {name for name, value in computed if value is None}
    assert unknown == {"payback_months", "ltv_to_cac", "runway_months", "break_even_month", "dilution"}
    assert computed.problems == []


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({}, None),
        ({"raise_amount": 0}, "runs out in month 1,"),
        ({"reachable_buyers": 300}, "customers at its peak, but 300 reachable buyers"),
        ({"buyers": 5000}, "6,000 reachable buyers, but 5,000 in all"),
        ({"yearly_churn": 1}, "costs EUR 4,200 to win, and brings EUR 3,600"),
        ({"yearly_churn": 1, "acquisition_cost": 3600}, None),
        ({"gross_margin": 0, "yearly_churn": 0}, "brings no gross profit"),
    ],
)
def test_each_problem_is_named(values, problem):
    found = compute(numbers(**values)).problems
    assert [problem in text for text in found] == ([True] if problem else [])


def test_cash_that_lasts_exactly_eighteen_months_is_no_problem():
    flat = {name: 0.1 if "costs" in name else 0 for name in VALUES if name[-1].isdigit()}
    computed = compute(numbers(**flat, raise_amount=1.8))
    assert (computed.runway_months, computed.problems) == (18, [])


def test_the_assumption_that_moves_cash_most_comes_first():
    found = swings(numbers(gross_margin=0.9))
    assert [swing.field for swing in found[:3]] == ["price", "acquisition_cost", "gross_margin"]
    assert found[0].cash_if_lower == months(numbers(gross_margin=0.9, price=3600))[-1].cash
    assert found[2].higher == 1
    assert not {"buyers", "pre_money", "raise_amount"} & {swing.field for swing in found}


@pytest.mark.parametrize(
    "wrong",
    [{"gross_margin": 74}, {"gross_margin": "74%"}, {"price": -1}, {"price": True}, {"buyers": 1e16}],
)
def test_a_value_out_of_range_is_asked_for_again(wrong):
    with pytest.raises(InvalidReply, match=next(iter(wrong))):
        read_reply(json.dumps(stated(**wrong)), Numbers)


def test_money_reads_plainly():
    written = [in_currency(value, "EUR") for value in (5400.4, 9.99, 12, -0.001)]
    assert written == ["EUR 5,400", "EUR 9.99", "EUR 12", "EUR 0"]
