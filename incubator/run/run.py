"""Everything that the flows and tasks of one run share."""

import errno
import shlex
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import UTC, datetime

from incubator.calls.events import Events
from incubator.calls.gate import Gate
from incubator.calls.open_files import fit_concurrency
from incubator.calls.outage import Outage
from incubator.calls.seats import Seats
from incubator.config.resolve import Setup
from incubator.judging.cast import Cast
from incubator.money.journal import Journal
from incubator.money.meter import Meter
from incubator.money.prices import Rates
from incubator.run.ledger_link import LedgerLink
from incubator.run.recall import Recall
from incubator.run.track import Track
from incubator.schemas.base import Record
from incubator.schemas.pitches import Comparison
from incubator.schemas.run import Gap, Manifest, ProgressEvent, RunRecord, Stage, VentureSeat
from incubator.store import layout
from incubator.store.folder import RunFolder

# Prefect copies context variables into its threads, so tasks need no client or key among their inputs.
current_run: ContextVar["Run"] = ContextVar("current_run")


class Run:
    def __init__(
        self,
        setup: Setup,
        folder: RunFolder,
        manifest: Manifest,
        rates: Mapping[str, Rates | None],
        events: Events,
    ) -> None:
        self.setup = setup
        self.settings = settings = setup.settings
        self.folder = folder
        self.manifest = manifest
        self.events = events
        self.seats = Seats(settings)
        self.ledger = LedgerLink(setup.out, manifest.run_id, settings, self.warn, self.caveat)
        self.recall = Recall(setup, self.ledger, self.caveat)
        claim = self.ledger.claim if settings.pipeline.monthly_budget else None
        self.meter = Meter(settings, rates, Journal(folder.path / layout.SPEND), claim)
        self.meter.carry_over(manifest)
        self.concurrency = total = fit_concurrency(settings.pipeline.concurrency, len(settings.providers))
        caps = {provider.name: min(provider.concurrency or total, total) for provider in settings.providers}
        self.gate = Gate(caps, total, settings.pipeline.patience, self._stopped)
        self.shared_slot: Callable[[str], AbstractContextManager[object]] = nullcontext
        """Waits for a place under a provider's cap across runs, where `shared_limits` is on."""
        self.seat_ventures(manifest.ventures)
        self.comparisons: list[Comparison] = []
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []
        self.outages = {name: Outage() for name in caps}
        self.unwritable: str | None = None
        self.signalled: signal.Signals | None = None
        self.signalled_at: list[float] = []
        self.prepared = False
        """True once preflight is over."""
        self.watched = True
        """False on a private Prefect server, where nobody can see logs or artifacts."""
        self.was_complete = False
        self.lost_server = False
        self.replayed = False
        """True once the stages have run, and so have gathered every saved answer."""
        self.closing = False
        self.record: RunRecord | None = None
        """Set once the run has been closed."""
        self._saving_manifest = threading.RLock()

    @property
    def resume_command(self) -> str:
        return f"incubator run --resume {shlex.quote(str(self.folder.path))}"

    def seat_ventures(self, seats: list[VentureSeat]) -> None:
        self.manifest = self.manifest.model_copy(update={"ventures": seats})
        self.cast = Cast(self.settings, seats, len(self.setup.ideas))
        self.tracks = {venture.name: Track(venture) for venture in self.cast.ventures}

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.events.emit(ProgressEvent(type="warning", stage="setup", message=message))

    def caveat(self, message: str) -> None:
        """A warning about work that is done and stays done, so a resume repeats it."""
        self.warn(message)
        with self.writing():
            self.folder.choose("caveats", {message: True})

    def progress(self, track: Track, stage: Stage, message: str, steps_done: int | None = None) -> None:
        """The steps are ideas, feedback and selection, two per round, the pitch and the decisions.

        A negative `steps_done` counts from the end: -1 is all of them.
        """
        steps = 5 + 2 * self.settings.pipeline.max_iterations
        track.steps_done = track.steps_done if steps_done is None else steps_done % (steps + 1)
        data = {"venture": track.name, "fraction": track.steps_done / steps}
        self.events.emit(
            ProgressEvent(
                type="venture_progress",
                stage=stage,
                provider=track.founder,
                idea_id=track.idea_id,
                message=message,
                data=data,
            )
        )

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
                self.gaps.append(Gap(what="some of the run's files", why=reason))
            self.gate.stop(reason)

    def save(self, name: str, records: Iterable[Record]) -> None:
        with self.writing():
            self.folder.write_records(name, records)

    def snapshot(self, **changes: object) -> Manifest:
        seats = [
            seat.model_copy(update={"idea_id": self.tracks[seat.name].idea_id or seat.idea_id})
            for seat in self.manifest.ventures
        ]
        state = {"ventures": seats, "warnings": list(self.warnings), **self.meter.totals()}
        return self.manifest.model_copy(update=state | changes)

    def save_manifest(self, **changes: object) -> None:
        with self.writing(), self._saving_manifest:
            self.manifest = self.snapshot(**changes)
            self.folder.write_manifest(self.manifest)

    def _stopped(self, reason: str) -> None:
        if self.closing or not self.prepared or self.was_complete:
            return
        # Said and saved now, since the process may be killed while the last calls finish.
        resume = f"No further call will start. To finish: {self.resume_command}"
        self.events.emit(ProgressEvent(type="warning", stage="report", message=f"{reason} {resume}"))
        with self._saving_manifest:
            if not self.closing:
                self.save_manifest(status="partial", stop_reason=reason, finished_at=datetime.now(UTC))
