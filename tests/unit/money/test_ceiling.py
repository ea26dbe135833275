"""The budget is a ceiling, whatever happens to the calls."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incubator.money.journal import Charge, Journal
from incubator.money.meter import Meter
from incubator.money.prices import rates_for
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings

PRICE = {"input": 3, "output": 15, "cached_input": 0.3, "cache_write": 3.75}
shares = st.floats(0, 1)


def new_meter(folder, budget):
    seat = {"name": "a", "type": "anthropic_messages", "model": "m", "price": PRICE}
    roles = {"founders": [], "advisors": [], "investors": []}
    settings = Settings(providers=[seat], roles=roles, pipeline={"budget": budget})
    return Meter(settings, {"a": rates_for(settings.providers[0])}, Journal(Path(folder, "spend.jsonl")))


@given(
    budget=st.floats(0.05, 2),
    steps=st.lists(
        st.tuples(
            st.sampled_from(["send", "send", "send", "answer", "answer", "drop", "turn away", "kill"]),
            st.integers(1, 20_000),
            st.tuples(shares, shares, shares),
        ),
        min_size=10,
        max_size=40,
    ),
)
def test_what_is_billed_stays_within_what_is_counted_and_that_within_the_budget(budget, steps):
    with tempfile.TemporaryDirectory() as folder:
        meter, flying, billed, reported = new_meter(folder, budget), [], 0, 0
        for action, size, (read, written, cached) in steps:
            if action == "send" and isinstance(hold := meter.reserve("a", "c", "plan", size, size), Charge):
                meter.commit(hold)
                sent = int(size * read)
                used = Tokens(input=sent, cached=int(sent * cached), output=int(size * written))
                cost = ((sent - used.cached) * 3 + used.cached * 0.3 + used.output * 15) / 1e6
                flying.append((hold, used, cost))
                billed += cost
            elif action == "kill":
                with Path(folder, "spend.jsonl").open("a") as torn:
                    torn.write('{"attempt": "'[: size % 14])
                meter, flying = new_meter(folder, budget), []
            elif action != "send" and flying:
                hold, used, cost = flying.pop(size % len(flying))
                tokens = used if action == "answer" else None
                meter.settle(hold, tokens, billed=action != "turn away", usable=bool(tokens), seconds=0)
                billed -= cost * (action == "turn away")
                reported += cost * (action == "answer")
            totals = meter.totals()
            assert totals["cost_usd"] == pytest.approx(reported)
            assert billed - 1e-9 <= totals["cost_usd"] + totals["unconfirmed_usd"] <= budget + 1e-9


@given(sizes=st.lists(st.integers(1, 20_000), min_size=3, max_size=12), random=st.randoms())
def test_totals_read_back_the_same_to_the_last_bit_whatever_order_calls_ended_in(sizes, random):
    with tempfile.TemporaryDirectory() as folder:
        meter = new_meter(folder, budget=25)
        flying = [(meter.reserve("a", "c", "plan", size, size), size) for size in sizes]
        for hold, _ in flying:
            meter.commit(hold)
        random.shuffle(flying)
        for hold, size in flying:
            meter.settle(hold, Tokens(input=size, output=size), billed=True, usable=True, seconds=size / 2e3)
        reopened = new_meter(folder, budget=25)
        assert (reopened.totals(), reopened.spent) == (meter.totals(), meter.spent)
