"""A plan's numbers, with any of the values changed."""

from incubator.schemas.numbers import Numbers

VALUES = {
    "buyers": 20_000,
    "reachable_buyers": 6_000,
    "price": 4_800,
    "gross_margin": 0.75,
    "yearly_churn": 0.12,
    "acquisition_cost": 4_200,
    "new_customers_1": 48,
    "new_customers_2": 120,
    "new_customers_3": 240,
    "monthly_costs_1": 30_000,
    "monthly_costs_2": 40_000,
    "monthly_costs_3": 50_000,
    "raise_amount": 1_500_000,
    "pre_money": 6_000_000,
}


def stated(currency="EUR", **values):
    """As a model writes them."""
    figures = {name: {"basis": "Assumed.", "value": value} for name, value in (VALUES | values).items()}
    return {"currency": currency} | figures


def numbers(**values):
    return Numbers.model_validate(stated(**values))
