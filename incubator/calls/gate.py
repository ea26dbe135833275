"""The one gate that every attempt passes: caps, rate limits, the stop flag and the budget."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from incubator.errors import CallError, ProviderDown, RunStopped
from incubator.money.journal import Charge
from incubator.money.meter import Shortfall
from incubator.schemas.run import StopCause

CALLS_THAT_MAKE_AN_OUTAGE = 3


OTHER_RUNS_POLL_SECONDS = 0.25

# Told True when no more money will come back, so that a smaller request is the only way on.
Reserve = Callable[[bool], Charge | Shortfall]


@dataclass(order=True)
class _Waiter:
    turn: tuple[int, int]
    reserve: Reserve = field(compare=False)
    woken: threading.Event = field(compare=False, default_factory=threading.Event)
    verdict: Charge | CallError | None = field(compare=False, default=None)


@dataclass(eq=False)
class _Lane:
    cap: int
    # Falls below the cap after a rate limit, and climbs back as calls succeed.
    allowed: float
    in_flight: int = 0
    paused_until: float = 0
    retired: str | None = None
    closed: threading.Event = field(default_factory=threading.Event)
    waiting: list[_Waiter] = field(default_factory=list)


class Gate:
    def __init__(
        self, caps: Mapping[str, int], concurrency: int, patience: float, on_stop: Callable[[str], None]
    ) -> None:
        self.stop_reason: str | None = None
        self.stopped_by: StopCause = "other"
        self.in_flight = 0
        self._paused = False
        self._lanes = {name: _Lane(cap, allowed=cap) for name, cap in caps.items()}
        self._concurrency = concurrency
        self._patience = patience
        self._on_stop = on_stop
        self._arrivals = itertools.count()
        self._short_since: float | None = None
        self._timer_due: float | None = None
        self._lock = threading.Lock()

    def cap(self, provider: str) -> int:
        return self._lanes[provider].cap

    def retired(self, provider: str) -> str | None:
        return self._lanes[provider].retired

    def is_closed(self, provider: str) -> bool:
        return self._lanes[provider].closed.is_set()

    @contextmanager
    def admit(self, provider: str, ahead: int, reserve: Reserve) -> Iterator[Charge]:
        """Waits for a slot and the money. The call with the longest chain `ahead` of it goes first."""
        lane = self._lanes[provider]
        waiter = _Waiter((-ahead, next(self._arrivals)), reserve)
        with self._changing():
            heapq.heappush(lane.waiting, waiter)
        waiter.woken.wait()
        if isinstance(waiter.verdict, CallError):
            raise waiter.verdict
        assert waiter.verdict is not None
        try:
            yield waiter.verdict
        finally:
            with self._changing():
                lane.in_flight -= 1
                self.in_flight -= 1

    def stop(self, reason: str) -> None:
        """No further attempt starts. Those in flight are paid for, so they finish."""
        with self._changing():
            self.stop_reason = self.stop_reason or reason

    def pause(self, paused: bool) -> None:
        """While it is paused no attempt starts, and none is turned away."""
        with self._changing():
            self._paused = paused

    def retire(self, provider: str, reason: str) -> bool:
        """True for the first caller."""
        lane = self._lanes[provider]
        with self._changing():
            first = lane.retired is None
            lane.retired = lane.retired or reason
        return first

    def slow_down(self, provider: str, seconds: float) -> None:
        lane = self._lanes[provider]
        with self._changing():
            now = time.monotonic()
            # The refusals of one burst count as one.
            if now >= lane.paused_until:
                lane.allowed = max(1, lane.allowed / 2)
            lane.paused_until = max(lane.paused_until, now + seconds)

    def speed_up(self, provider: str) -> None:
        lane = self._lanes[provider]
        with self._lock:
            lane.allowed = min(lane.cap, lane.allowed + 0.5)

    def rest(self, provider: str, seconds: float) -> None:
        """Waits without a slot, and no longer than there is a point in trying again."""
        self._lanes[provider].closed.wait(seconds)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            was_running = self.stop_reason is None
            yield
            if self.stop_reason is None and not self._paused:
                self._let_in()
            self._turn_away()
            stopped = was_running and self.stop_reason
        if stopped:
            self._on_stop(stopped)

    def _let_in(self) -> None:
        now = time.monotonic()
        lanes = [lane for lane in self._lanes.values() if not lane.retired]
        open_lanes = [lane for lane in lanes if lane.paused_until <= now]
        short: list[tuple[_Lane, Shortfall]] = []
        while self.in_flight < self._concurrency:
            ready = [lane for lane in open_lanes if lane.waiting and lane.in_flight < int(lane.allowed)]
            if not ready:
                break
            lane = min(ready, key=lambda lane: lane.waiting[0])
            if shortfall := self._start_next(lane, last_resort=False):
                # Another provider's next call may be cheap enough.
                short.append((lane, shortfall))
                open_lanes.remove(lane)
            else:
                self._short_since = None
        if resuming := [lane.paused_until for lane in lanes if lane.waiting and lane.paused_until > now]:
            self._look_again(min(resuming))
        elif short and not self.in_flight:
            self._run_short(short, now)

    def _start_next(self, lane: _Lane, *, last_resort: bool) -> Shortfall | None:
        reserved = lane.waiting[0].reserve(last_resort)
        if isinstance(reserved, Shortfall):
            return reserved
        lane.in_flight += 1
        self.in_flight += 1
        _wake(heapq.heappop(lane.waiting), reserved)
        return None

    def _run_short(self, short: list[tuple[_Lane, Shortfall]], now: float) -> None:
        """Nothing is in flight here, so only another run can still give money back."""
        self._short_since = self._short_since or now
        if any(shortfall.may_ease for _, shortfall in short) and now - self._short_since < self._patience:
            self._look_again(now + OTHER_RUNS_POLL_SECONDS)
            return
        shortfalls = []
        for lane, _ in short:
            if (shortfall := self._start_next(lane, last_resort=True)) is None:
                return
            shortfalls.append(shortfall)
        self.stop_reason, self.stopped_by = shortfalls[0].reason, shortfalls[0].cause

    def _turn_away(self) -> None:
        for lane in self._lanes.values():
            if lane.retired or self.stop_reason:
                lane.closed.set()
                while lane.waiting:
                    refusal = ProviderDown(lane.retired) if lane.retired else RunStopped(self.stop_reason)
                    _wake(lane.waiting.pop(), refusal)

    def _look_again(self, due: float) -> None:
        if self._timer_due is None or due < self._timer_due:
            self._timer_due = due
            timer = threading.Timer(max(0, due - time.monotonic()), self._timer_fired)
            timer.daemon = True
            timer.start()

    def _timer_fired(self) -> None:
        with self._changing():
            self._timer_due = None


def _wake(waiter: _Waiter, verdict: Charge | CallError) -> None:
    waiter.verdict = verdict
    waiter.woken.set()


class Outage:
    """One provider's failures since its last reply, which tell an outage from an unlucky call."""

    def __init__(self) -> None:
        self._calls: set[str] = set()
        self._since = 0.0
        self._lock = threading.Lock()

    def failed(self, call: str) -> float | None:
        """How many seconds the outage has lasted. None while too few calls have failed to call it one."""
        with self._lock:
            now = time.monotonic()
            self._since = self._since if self._calls else now
            self._calls.add(call)
            return now - self._since if len(self._calls) >= CALLS_THAT_MAKE_AN_OUTAGE else None

    def end(self) -> None:
        with self._lock:
            self._calls.clear()
