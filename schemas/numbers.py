"""A plan's numbers: the assumptions that a founder states, and what code works out from them."""

from typing import Annotated

from pydantic import Field, field_validator

from incubator.schemas.base import NotBoolean, Record, Text

# Room for any currency, and far from where the sums would overflow.
LARGEST = 1e15


class Figure(Record):
    basis: Text
    value: Annotated[float, NotBoolean] = Field(ge=0, allow_inf_nan=False)

    @field_validator("value")
    @classmethod
    def _is_not_absurd(cls, value: float) -> float:
        if value > LARGEST:
            raise ValueError(f"must be at most {LARGEST:,.0f}")
        return value


class Share(Figure):
    value: Annotated[float, NotBoolean] = Field(ge=0, le=1, allow_inf_nan=False)


class Numbers(Record):
    currency: Text = Field(description="The ISO code of every sum, such as USD.")
    buyers: Figure = Field(description="All who have the problem.")
    reachable_buyers: Figure = Field(description="Those of them whom this product can serve.")
    price: Figure = Field(description="Revenue from one customer in a year. For a marketplace, its take.")
    gross_margin: Share = Field(description="A share: 0.6 is 60%.")
    yearly_churn: Share = Field(description="The share of customers lost in a year. 1 for a single sale.")
    acquisition_cost: Figure = Field(description="Of winning one customer.")
    new_customers_1: Figure = Field(description="Won in year 1.")
    new_customers_2: Figure
    new_customers_3: Figure
    monthly_costs_1: Figure = Field(description="A month in year 1, apart from delivery and selling.")
    monthly_costs_2: Figure
    monthly_costs_3: Figure
    raise_amount: Figure = Field(description="The money to raise, which is all the cash at the start.")
    pre_money: Figure = Field(description="The valuation before it.")

    @field_validator("currency")
    @classmethod
    def _is_a_code(cls, code: str) -> str:
        if not (len(code) == 3 and code.isascii() and code.isalpha()):
            raise ValueError("must be a code of three letters, such as USD or EUR")
        return code.upper()

    def values(self) -> dict[str, float]:
        """Every figure by its name, in order."""
        return {name: figure.value for name, figure in self if isinstance(figure, Figure)}


class Computed(Record):
    """None stands for what cannot be worked out, or does not happen in 36 months."""

    tam: float
    sam: float
    arr: list[float]
    """At months 12, 24 and 36."""
    payback_months: float | None
    ltv_to_cac: float | None
    runway_months: int | None
    lowest_cash: float
    break_even_month: int | None
    dilution: float | None
    problems: list[str]
