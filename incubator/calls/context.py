"""What all the calls of one run share: the gate, the meter, the folder and the events. It holds no result."""

import errno
import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from incubator.calls.events import Events
from incubator.calls.gate import Gate, Outage
from incubator.calls.open_files import fit_concurrency
from incubator.calls.seats import Seats
from incubator.errors import CallError
from incubator.money.meter import Meter
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Gap, ProgressEvent
from incubator.schemas.settings import Settings
from incubator.store.folder import RunFolder

SEARCHES_AT_ONCE = 4

# One list for each stage or venture that the running code is part of.
_gaps_here: ContextVar[tuple[list[Gap], ...]] = ContextVar("gaps_here", default=())


class CallContext:
    def __init__(
        self,
        settings: Settings,
        folder: RunFolder,
        meter: Meter,
        events: Events,
        on_stop: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.settings = settings
        self.folder = folder
        self.meter = meter
        self.events = events
        self.seats = Seats(settings)
        self.concurrency = total = fit_concurrency(settings.pipeline.concurrency, len(settings.providers))
        caps = {provider.name: min(provider.concurrency or total, total) for provider in settings.providers}
        caps |= {WEB_SEARCH: min(SEARCHES_AT_ONCE, total)} if settings.search else {}
        self.gate = Gate(caps, total, settings.pipeline.patience, on_stop)
        self.outages = {name: Outage() for name in caps}
        self.shared_slot: Callable[[str], AbstractContextManager[object]] = nullcontext
        """Waits for a place under a provider's cap across runs, where `shared_limits` is on."""
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []
        self.unwritable: str | None = None
        self.signalled: signal.Signals | None = None

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.events.emit(ProgressEvent(type="warning", stage="setup", message=message))

    def caveat(self, message: str) -> None:
        """A warning about work that is done and stays done, so a resume repeats it."""
        self.warn(message)
        self.choose("caveats", {message: True})

    def choose(self, topic: str, choices: dict[str, Any]) -> None:
        with self.writing():
            self.folder.choose(topic, choices)

    def record_missing(self, gap: Gap) -> None:
        for gaps in (self.gaps, *_gaps_here.get()):
            gaps.append(gap)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """An exception waits for the task runner's threads, whose calls would go on spending."""
        try:
            yield
        except CallError:
            raise
        except BaseException as error:
            self.gate.stop(f"The run was cut short by {type(error).__name__}.")
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A run that cannot save its work stops paying for more."""
        try:
            yield
        except OSError as error:
            fix = "Make room there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Put that right"
            reason = f"Cannot write to {self.folder.path}: {error.strerror}. {fix}."
            if not self.unwritable:
                self.unwritable = reason
                self.record_missing(Gap(what="some of the run's files", why=reason))
            self.gate.stop(reason)


@contextmanager
def gaps_within() -> Iterator[list[Gap]]:
    """Collects the work that goes missing in the block."""
    gaps: list[Gap] = []
    token = _gaps_here.set((*_gaps_here.get(), gaps))
    try:
        yield gaps
    finally:
        _gaps_here.reset(token)
