"""The budget is a ceiling in whole runs, by the server's own count."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.loopback import Fault, disturb
from tests.support.night import PAIR, TINY, TRIO, repeated, wait_until
from tests.support.studio import SMALL, manifest

PRICE = {"input": 3, "output": 15, "cached_input": 0.3, "cache_write": 3.75}


def warnings(studio):
    return [event.message for event in studio.events if event.type == "warning"]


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
        with pytest.raises(ValueError, match=r"anthropic: .*price: \{input"):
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
