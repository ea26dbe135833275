"""`marks.jsonl` in the output folder. It is a person's own work, so it is not left to the ledger."""

from pathlib import Path

from incubator.errors import ConfigError
from incubator.schemas.deals import Mark
from incubator.store.lines import append_line, read_lines

MARKS = "marks.jsonl"


def read_marks(out: Path) -> dict[str, Mark]:
    """By subject_id, oldest first. The last line on a subject stands."""
    latest = {mark.subject_id: mark for mark in read_lines(out / MARKS, Mark)}
    standing = sorted((m for m in latest.values() if m.verdict or m.note), key=lambda m: m.marked_at)
    return {mark.subject_id: mark for mark in standing}


def add_mark(out: Path, mark: Mark) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        append_line(out / MARKS, mark, durably=True)
    except OSError as error:
        raise ConfigError(f"Cannot write {out / MARKS}: {error.strerror}. Put that right.") from None
