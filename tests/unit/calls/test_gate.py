"""The gate under orders of events that hypothesis chooses. Each call is a real thread."""

import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.calls.gate import Gate
from incubator.errors import CallError, ProviderDown, RunStopped
from incubator.money.journal import Charge
from incubator.money.meter import Shortfall
from tests.support.night import LONG_WAIT

HOLD = Charge(attempt="", call="", step="plan", provider="", at=datetime.now(UTC))


class Bench:
    """Steps a gate one event at a time. A call reserves its price and, once let go, spends half of it."""

    def __init__(self, caps, concurrency, budget=10**9, patience=LONG_WAIT):
        self.stops, self.calls = [], []
        self.gate = Gate(caps, concurrency, patience, self.stops.append)
        self.left, self.may_ease = budget, False

    def having(self, state):
        return [call for call in self.calls if call.state == state]

    def arrive(self, provider, ahead=0, price=0):
        self.calls.append(call := Caller(self, provider, ahead, price))
        call.start()
        self.settle()
        return call

    def finish(self, call):
        call.let_go.set()
        call.join(LONG_WAIT)
        self.settle()

    def settle(self):
        """Until every call that is not known to be in or out is parked in the gate's queue."""
        deadline = time.monotonic() + LONG_WAIT
        while True:
            with self.gate._lock:
                if len(self.having("waiting")) == sum(
                    len(lane.waiting) for lane in self.gate._lanes.values()
                ):
                    return
            assert time.monotonic() < deadline
            time.sleep(0)


class Caller(threading.Thread):
    def __init__(self, bench, provider, ahead, price):
        super().__init__(daemon=True)
        self.bench, self.provider, self.ahead, self.price = bench, provider, ahead, price
        self.state, self.let_go, self.entered = "waiting", threading.Event(), threading.Event()

    def reserve(self, last_resort):
        price = self.price / 2 if last_resort else self.price
        if price > self.bench.left:
            return Shortfall("No money.", self.bench.may_ease)
        self.bench.left -= price
        self.state, self.held = "in flight", price
        return HOLD

    def run(self):
        try:
            with self.bench.gate.admit(self.provider, self.ahead, self.reserve):
                self.entered.set()
                self.let_go.wait(LONG_WAIT)
                self.bench.left += self.held / 2
                self.state = "done"
        except CallError as error:
            self.state = type(error)


providers = st.sampled_from("abc")
caps = st.fixed_dictionaries({name: st.integers(1, 3) for name in "abc"})
arrivals = st.tuples(providers, st.integers(0, 3), st.integers(1, 20))
events = st.lists(st.one_of(arrivals, arrivals, st.integers(0, 9)), min_size=8, max_size=30)


def play(bench, events):
    """Yields after each event, and goes on until no call is in flight. A number ends that call."""
    for event in events:
        if isinstance(event, tuple):
            bench.arrive(*event)
        elif flying := bench.having("in flight"):
            bench.finish(flying[event % len(flying)])
        yield
    while flying := bench.having("in flight"):
        bench.finish(flying[0])
        yield


@settings(max_examples=60)
@given(caps, st.integers(1, 6), events)
def test_caps_hold_no_slot_idles_and_the_longest_chain_goes_first(caps, concurrency, events):
    bench, before = Bench(caps, concurrency), []
    for _ in play(bench, events):
        flying = bench.having("in flight")
        load = Counter(call.provider for call in flying)
        assert len(flying) <= concurrency
        assert all(load[name] <= cap for name, cap in caps.items())
        could_go = [call for call in bench.having("waiting") if load[call.provider] < caps[call.provider]]
        assert len(flying) == concurrency or not could_go
        for started in set(flying) - set(before):
            rivals = [c for c in bench.having("waiting") if c in could_go or c.provider == started.provider]
            assert min([started, *rivals], key=lambda c: (-c.ahead, bench.calls.index(c))) is started
        before = flying
    assert bench.having("done") == bench.calls


@settings(max_examples=60)
@given(caps, st.integers(1, 6), st.integers(0, 60), events)
def test_it_gives_up_for_money_only_when_none_can_come_back(caps, concurrency, budget, events):
    bench, was_waiting = Bench(caps, concurrency, budget), []
    for _ in play(bench, events):
        assert bench.having("in flight") or not bench.having("waiting")
        if bench.stops and was_waiting is not None:
            assert not bench.having("in flight")
            turned_away = bench.having(RunStopped)
            for name in {call.provider for call in turned_away}:
                first = max((c for c in turned_away if c.provider == name), key=lambda call: call.ahead)
                assert first.price / 2 > bench.left
            was_waiting = None
    assert bench.stops == (["No money."] if bench.having(RunStopped) else [])
    assert len(bench.having("done")) + len(bench.having(RunStopped)) == len(bench.calls)


def test_a_rate_limit_holds_back_one_provider_and_halves_its_calls_in_flight():
    bench = Bench({"a": 4, "b": 4}, 8)
    for _ in range(3):
        bench.gate.slow_down("a", LONG_WAIT)
    held, other = bench.arrive("a"), bench.arrive("b")
    assert (held.state, other.state) == ("waiting", "in flight")

    limited_at = time.monotonic()
    bench.gate.slow_down("b", 0.2)
    later = [bench.arrive("b") for _ in range(3)]
    assert later[0].entered.wait(LONG_WAIT)
    assert time.monotonic() - limited_at >= 0.2
    assert [call.state for call in later] == ["in flight", "waiting", "waiting"]
    for _ in range(4):
        bench.gate.speed_up("b")
    bench.finish(other)
    assert [call.state for call in later] == ["in flight"] * 3
    bench.gate.stop("Over.")
    for call in bench.calls:
        bench.finish(call)


@pytest.mark.parametrize("refusal", [RunStopped, ProviderDown])
def test_stopping_and_retiring_turn_away_all_who_wait_but_not_the_calls_in_flight(refusal):
    bench = Bench({"a": 1}, 1)
    flying, waiting = bench.arrive("a"), bench.arrive("a")
    resting = threading.Thread(target=bench.gate.rest, args=("a", 10 * LONG_WAIT), daemon=True)
    resting.start()
    bench.gate.stop("Stopped.") if refusal is RunStopped else bench.gate.retire("a", "Retired.")
    late = bench.arrive("a")
    resting.join(LONG_WAIT)
    bench.finish(flying)
    assert (flying.state, waiting.state, late.state, resting.is_alive()) == ("done", refusal, refusal, False)


def test_money_that_another_run_holds_is_waited_for_within_patience():
    bench = Bench({"a": 1}, 1, budget=0)
    bench.may_ease = True
    call = bench.arrive("a", price=10)
    assert call.state == "waiting"
    bench.left = 10
    assert call.entered.wait(LONG_WAIT)
    assert call.held == 10
    bench.finish(call)

    impatient = Bench({"a": 1}, 1, budget=0, patience=0.1)
    impatient.may_ease = True
    impatient.arrive("a", price=10).join(LONG_WAIT)
    assert impatient.calls[0].state is RunStopped
