"""The budget is a ceiling: first as a property of the meter, then against the server's own count."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incubator.money.journal import Charge, Journal
from incubator.money.meter import Meter
from incubator.money.prices import rates_for
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Settings
from tests.support.loopback import Fault, disturb
from tests.support.night import PAIR, TINY, TRIO, repeated, wait_until
from tests.support.studio import SMALL, manifest

PRICE = {"input": 3, "output": 15, "cached_input": 0.3, "cache_write": 3.75}
shares = st.floats(0, 1)


def new_meter(folder, budget):
    seat = {"name": "a", "type": "anthropic_messages", "model": "m", "price": PRICE}
    roles = {"founders": [], "advisors": [], "investors": []}
    settings = Settings(providers=[seat], roles=roles, pipeline={"budget": budget})
    return Meter(settings, {"a": rates_for(settings.providers[0])}, Journal(Path(folder, "spend.jsonl")))


def warnings(studio):
    return [event.message for event in studio.events if event.type == "warning"]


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


@pytest.mark.parametrize("concurrency", [1, 4, 64])
def test_a_small_budget_is_never_passed_and_mostly_spent(studio, concurrency):
    """It is less than the worst case of one plan, and the default run needs several times as much."""
    budget = 0.25
    studio.configure(providers={"price": PRICE}, budget=budget, concurrency=concurrency)
    warned_first = []
    studio.server.fault = lambda _: warned_first.append(any("cannot cover" in w for w in warnings(studio)))
    run = manifest(studio.run())

    assert run["status"] == "partial"
    assert run["stop_reason"].startswith("The budget of $0.25 ran out")
    assert 0.75 * budget < studio.server.billed_usd <= budget
    assert run["cost_usd"] == pytest.approx(studio.server.billed_usd, rel=0.02)
    assert all(warned_first)


def test_failed_attempts_count_and_a_raised_budget_finishes_the_run(studio):
    studio.configure(TRIO, **SMALL, providers={"price": PRICE}, budget=0.5, concurrency=64)
    paid_faults = disturb(0.3, seed=2, kinds=("missing_field", "finish_error", "blank", "server_error"))
    studio.server.fault = lambda call: (
        Fault("drop", billed=True)
        if (call.step, call.provider, call.attempt) == ("selection", "openai", 0)
        else paid_faults(call)
    )
    folder = studio.run()
    run, [dropped] = manifest(folder), [c for c in studio.calls() if c.fault and c.fault.billed]

    assert run["status"] == "partial"
    assert studio.server.billed_usd <= run["cost_usd"] + run["unconfirmed_usd"] <= 0.5
    assert run["cost_usd"] == pytest.approx(studio.server.billed_usd - dropped.cost_usd)

    run = manifest(studio.run(resume_dir=folder, budget=5))
    assert (run["status"], repeated(studio)) == ("complete", 0)
    assert run["cost_usd"] == pytest.approx(studio.server.billed_usd - dropped.cost_usd)
    assert run["unconfirmed_usd"] == run["providers"]["openai"]["unconfirmed_usd"] > dropped.cost_usd


def test_a_reply_cut_off_by_the_last_of_the_budget_is_not_bought_again(studio):
    studio.configure(PAIR, **TINY, roles={"founders": ["openai"]}, retry_max=1, budget=0.03)
    studio.server.script = lambda call: {"ideas": ["word " * 20_000]} if call.step == "ideas" else {}
    run = manifest(studio.run())

    assert len(studio.calls()) == 1
    assert studio.server.billed_usd <= 0.03
    assert all("budget" in gap["why"] for gap in run["missing"])


def test_two_runs_at_once_share_the_monthly_budget(studio):
    studio.configure(TRIO, providers={"price": PRICE}, monthly_budget=0.6)
    # Neither gets past preflight until the other is there too.
    studio.server.latency = lambda _: wait_until(lambda: len(studio.server.calls) >= 2 * len(TRIO)) and 0
    with ThreadPoolExecutor(2) as pool:
        runs = [manifest(run.result()) for run in [pool.submit(studio.run) for _ in range(2)]]

    assert all("monthly budget of $0.60 ran out" in run["stop_reason"] for run in runs)
    assert 0.4 < studio.server.billed_usd <= 0.6
    assert sum(run["cost_usd"] for run in runs) == pytest.approx(studio.server.billed_usd)
    assert any("left of the monthly budget" in warning for warning in warnings(studio))


def test_an_unknown_price_is_refused_under_a_stated_budget_and_never_shown_as_zero(studio):
    unpriced = {"anthropic": {"price": None}}
    for ceiling in ({"budget": 25}, {"monthly_budget": 100}):
        studio.configure(PAIR, **TINY, providers=unpriced, **ceiling)
        with pytest.raises(ValueError, match=r"anthropic: .*`price"):
            studio.run()
    assert studio.server.calls == []

    studio.configure(PAIR, **TINY, providers=unpriced)
    folder = studio.run()
    run = manifest(folder)
    assert (run["status"], run["cost_usd"], run["providers"]["anthropic"]["cost_usd"]) == (
        "complete",
        None,
        None,
    )
    assert run["providers"]["openai"]["cost_usd"] > 0
    assert "Cost unknown for anthropic" in warnings(studio)[0]
    assert "cost unknown" in (folder / "report.html").read_text(encoding="utf-8")
