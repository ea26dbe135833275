"""The calls that read a PDF's slides from their pictures."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from incubator.calls.call import Call
from incubator.deals.slides import Batch
from incubator.errors import ConfigError, Rejected
from incubator.providers.pictures import LONGEST_SIDE
from incubator.run import progress
from incubator.run.run import current_run
from incubator.schemas.deals import Paid
from incubator.schemas.decks import Pdf, transcript_reply
from incubator.schemas.settings import ProviderConfig
from incubator.schemas.steps import TRANSCRIPT
from incubator.store.layout import call_key
from incubator.tasks.call import map_calls
from incubator.tasks.screener import paid_once

# Each drawing is a process that holds a whole deck in memory.
_drawing = threading.Semaphore(2)


def transcribe(seat: ProviderConfig, batches: Sequence[Batch], row: str) -> list[Batch]:
    """Asks one seat for them all, and gives those that it did not read."""
    run = current_run.get()
    calls = (_call(seat, batch) for batch in batches)
    failures = [failure for failure in map_calls(progress.tracked(run, row, len(batches), calls)) if failure]
    if failures:
        run.caveat(f"{seat.name} was passed over for reading slides. {failures[0][1]}")
    return [batch for batch, _ in failures]


def _call(seat: ProviderConfig, batch: Batch) -> Call[tuple[Batch, str] | None]:
    """Its record is the batch and the reason, if the seat did not read it."""
    basis, pages = batch.basis(seat), batch.pages
    call = Call(
        key=call_key(TRANSCRIPT.name, f"{batch.deal_id}-{batch.pdf.sha256[:8]}", seat.name, pages[0]),
        label=f"{Path(batch.pdf.path).name[:40]}: slides {pages[0]}-{pages[-1]} by {seat.name}",
        stage=TRANSCRIPT.stage,
        step=TRANSCRIPT.name,
        provider=seat.name,
        prompt=batch.prompt,
        reply_type=transcript_reply(len(pages)),
        record=lambda answer: None if answer["slides"] else (batch, "It says that it sees no pictures."),
        output_cap=TRANSCRIPT.output_cap,
        bulk=TRANSCRIPT.bulk,
        pictures=partial(_draw, batch.pdf, pages),
        idea_id=batch.deal_id,
    )
    once = paid_once(call, Paid(basis=basis, step=TRANSCRIPT.name, deal_id=batch.deal_id))
    return replace(once, failed=lambda why: (batch, why))


def _draw(pdf: Pdf, pages: range) -> tuple[bytes, ...]:
    from incubator.intake.decks import slide_pictures

    path = Path(pdf.path)
    try:
        with _drawing, path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != pdf.sha256:
                raise Rejected(f"{path.name} has changed since this screen began.")
            return tuple(slide_pictures(path, pages, side=LONGEST_SIDE).values())
    except (ConfigError, OSError) as error:
        raise Rejected(f"The slides could not be drawn: {error}") from None
