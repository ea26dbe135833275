"""A run in progress: what its calls share, its `run.json`, and its memory of other runs."""

import threading
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from incubator.calls.context import CallContext
from incubator.calls.events import Events
from incubator.judging.cast import Cast
from incubator.money.journal import Journal
from incubator.money.meter import Meter
from incubator.money.prices import Rates
from incubator.report.advice import advice
from incubator.run.ledger_link import LedgerLink
from incubator.run.recall import Recall
from incubator.schemas.base import Record
from incubator.schemas.ideas import NearCompany
from incubator.schemas.run import FolderRecord, Manifest, ProgressEvent, VentureSeat
from incubator.store import layout
from incubator.store.folder import RunFolder
from incubator.store.lines import append_line

if TYPE_CHECKING:
    from incubator.run.jobs.base import Job

# Prefect copies context variables into its threads, so tasks need no client or key among their inputs.
current_run: ContextVar["Run"] = ContextVar("current_run")


class Run(CallContext):
    def __init__(
        self,
        job: "Job",
        folder: RunFolder,
        manifest: Manifest,
        rates: Mapping[str, Rates | None],
        events: Events,
    ) -> None:
        self.job = job
        self.setup = setup = job.setup
        settings = setup.settings
        self.manifest = manifest
        self.ledger = LedgerLink(setup.out, manifest.run_id, settings, self.warn, self.caveat)
        self.recall = Recall(setup, self.ledger, self.caveat)
        claim = self.ledger.claim if settings.pipeline.monthly_budget else None
        meter = Meter(settings, rates, Journal(folder.path / layout.SPEND), claim)
        meter.carry_over(manifest)
        super().__init__(settings, folder, meter, events, self._stopped)
        self.seat_ventures(manifest.ventures)
        self.signalled_at: list[float] = []
        self.prepared = False
        """True once preflight is over."""
        self.watched = True
        """False on a private Prefect server, where nobody can see logs or artifacts."""
        self.was_complete = False
        self.lost_server = False
        self.closing = False
        self.record: FolderRecord | None = None
        """Set once the run has been closed."""
        self._saving_manifest = threading.RLock()

    def seat_ventures(self, seats: list[VentureSeat]) -> None:
        self.manifest = self.manifest.model_copy(update={"ventures": seats})
        self.cast = Cast(self.settings, seats, len(self.setup.ideas))

    def save(self, name: str, records: Iterable[Record]) -> None:
        with self.writing():
            self.folder.write_records(name, records)

    def append(self, name: str, record: Record) -> None:
        with self.writing():
            append_line(self.folder.path / name, record)

    def retired_seats(self) -> list[str]:
        return [seat.name for seat in self.settings.providers if self.gate.retired(seat.name)]

    def neighbours(self, subjects: Mapping[str, tuple[str, str]]) -> dict[str, list[NearCompany]]:
        """For each id's title and summary, the nearest of the user's companies. A resume gets the same."""
        saved = self.folder.chosen("neighbours")
        new = {
            subject: [near.model_dump() for near in self.recall.neighbours(*described)]
            for subject, described in subjects.items()
            if subject not in saved
        }
        self.choose("neighbours", new)
        return {subject: [NearCompany(**near) for near in (saved | new)[subject]] for subject in subjects}

    def snapshot(self, **changes: object) -> Manifest:
        state = {"warnings": list(self.warnings), **self.meter.totals()}
        return self.manifest.model_copy(update=state | changes)

    def save_manifest(self, **changes: object) -> None:
        with self.writing(), self._saving_manifest:
            self.manifest = self.snapshot(**changes)
            self.folder.write_manifest(self.manifest)

    def _stopped(self, reason: str) -> None:
        if self.closing or not self.prepared or self.was_complete:
            return
        # Said and saved now, since the process may be killed while the last calls finish.
        ending = {
            "status": "partial",
            "stop_reason": reason,
            "stopped_by": self.gate.stopped_by,
            "finished_at": datetime.now(UTC),
        }
        with self._saving_manifest:
            if not self.closing:
                self.save_manifest(**ending)
        message = f"{reason} No further call will start. {advice(self.snapshot(**ending), self.folder.path)}"
        self.events.emit(ProgressEvent(type="warning", stage="report", message=message))
