"""`marks.jsonl` in the output folder. It is a person's own work, so it is not left to the ledger."""

from pathlib import Path

from incubator.errors import ConfigError
from incubator.schemas.deals import Mark
from incubator.store.files import make_private
from incubator.store.lines import append_line, read_lines

MARKS = "marks.jsonl"


def read_marks(out: Path, *, simulated: bool) -> list[Mark]:
    """The last word on each subject, oldest first. One that was cleared has no verdict and no note."""
    lines = [one for one in read_lines(out / MARKS, Mark, hand_edited=True) if one.simulated == simulated]
    # In version 1, two companies could have one id.
    latest = {(one.subject_id, "" if one.idea else one.name): one for one in lines}
    return sorted(latest.values(), key=lambda one: one.marked_at)


def add_mark(out: Path, mark: Mark) -> None:
    try:
        make_private(out)
        append_line(out / MARKS, mark, durably=True)
    except OSError as error:
        raise ConfigError(f"Cannot write {out / MARKS}: {error.strerror}. Put that right.") from None
