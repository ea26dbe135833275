"""What a reply costs when the vendor says how it was billed."""

import pytest

from incubator.judging.cast import Cast, assign_ventures
from incubator.judging.forecast import venture_calls
from incubator.money.estimate import estimate
from incubator.money.journal import Journal
from incubator.money.meter import Meter
from incubator.money.prices import rates_for
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings


def seated(**fields):
    seat = {"type": "openai_responses", "model": "m", "price": {"input": 1, "output": 4}} | fields
    roles = dict.fromkeys(("founders", "advisors", "investors"), ("a", "b"))
    settings = Settings(providers=[seat | {"name": name} for name in "ab"], roles=roles)
    return settings, {provider.name: rates_for(provider) for provider in settings.providers}


@pytest.mark.parametrize(
    ("model", "billing", "usd", "reserved"),
    [
        ("m", {"service_tier": "default"}, 0.005, 1),
        ("m", {"service_tier": "flex"}, 0.0025, 1),
        ("gpt-6.1-terra", {"service_tier": "priority"}, 0.01, 2),
        ("gpt-5.5", {"service_tier": "priority"}, 0.0125, 2.5),
        ("m", {"charged_usd": 0.007}, 0.007, 1),
    ],
)
def test_a_reply_is_counted_as_billed_and_never_reserved_at_a_discount(
    tmp_path, model, billing, usd, reserved
):
    def opened():
        return Meter(*seated(model=model, flex=True), Journal(tmp_path / "spend.jsonl"))

    meter = opened()
    hold = meter.reserve("a", "c", "plan", 1000, 1000)
    meter.settle(hold, Tokens(input=1000, output=1000), billed=True, usable=True, seconds=0, **billing)
    for each in (meter, opened()):
        assert each.spent == pytest.approx(usd)
        assert each.reserve("a", "d", "plan", 1000, 1000).unconfirmed_usd == pytest.approx(0.00525 * reserved)


def test_the_estimate_follows_effort_and_flex():
    def forecast(high, **fields):
        settings, rates = seated(**fields)
        calls = venture_calls(Cast(settings, assign_ventures(settings, 0, ["a", "b"]), 0), [], high=high)
        return estimate(settings, calls, rates, high=high)["a"]

    low, default, medium = (forecast(True, effort=effort).tokens.output for effort in ("low", None, "medium"))
    assert low < default < medium
    assert forecast(True, flex=True) == forecast(True)
    assert forecast(False, flex=True).cost_usd == pytest.approx(forecast(False).cost_usd / 2)
