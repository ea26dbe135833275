"""Records a person's word on a deal or an idea, and finds the company that each mark belongs to."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from incubator.config.checks import check_text
from incubator.deals.identity import IN_DOUBT, PROBABLY, UNRELATED, compared_with, likeness
from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.ledger.screens import with_company
from incubator.ledger.subjects import find_subject
from incubator.schemas.deals import Company, Mark
from incubator.store.marks import add_mark, read_marks

MAX_NOTE_CHARACTERS = 2_000


def record_mark(
    out: Path,
    name_or_id: str,
    *,
    verdict: Literal["meet", "pass"] | None = None,
    note: str | None = None,
    clear: bool = False,
) -> Mark:
    """Stores a mark and returns it. A verdict or a note that is not given stays as it was, unless `clear`."""
    check_text("The name", name_or_id)
    check_text("--note", note or "")
    blank = find_subject(out, name_or_id)
    marks = read_marks(out, simulated=blank.simulated)
    standing = {mark.subject_id: mark for mark in marks}
    if blank.company:
        with Ledger.open(out) as ledger:
            standing, _ = marks_on([blank.company], [with_company(ledger, m) for m in marks if not m.idea])
    kept = blank if clear else standing.get(blank.subject_id, blank)
    return store_mark(out, blank, verdict or kept.verdict, kept.note if note is None else note)


def store_mark(out: Path, blank: Mark, verdict: str | None, note: str) -> Mark:
    """For a caller who knows just which deal is meant."""
    if len(note) > MAX_NOTE_CHARACTERS:
        raise ConfigError(f"A note goes into prompts, so keep it to {MAX_NOTE_CHARACTERS:,} characters.")
    mark = blank.model_copy(update={"verdict": verdict, "note": note.strip()})
    add_mark(out, mark)
    return mark


def marks_on(
    companies: Sequence[Company],
    marks: Sequence[Mark],
    likenesses: Callable[[Company], dict[int, int]] | None = None,
) -> tuple[dict[str, Mark], list[str]]:
    """The marks by deal_id, and a sentence on each that is in doubt. `marks` is oldest first."""
    by_id = {company.deal_id: company for company in companies}
    likenesses = likenesses or compared_with(companies)
    standing: dict[str, Mark] = {}
    doubted: dict[str, Mark] = {}
    for mark in marks:
        meant = mark.company or Company(deal_id=mark.subject_id, name=mark.name)
        own = by_id.get(mark.subject_id)
        # In version 1 an id could pass to another company.
        if own and mark.version > 1 and likeness(meant, own) > UNRELATED:
            standing[own.deal_id] = mark
            continue
        fits = {companies[at].deal_id: fit for at, fit in sorted(likenesses(meant).items())}
        best = max([IN_DOUBT, *fits.values()])
        nearest = [deal_id for deal_id in fits if fits[deal_id] == best]
        nearest = [mark.subject_id] if mark.subject_id in nearest else nearest
        if best > PROBABLY and len(nearest) == 1:
            standing[nearest[0]] = mark
        else:
            doubted |= dict.fromkeys(nearest or ([own.deal_id] if own else []), mark)
    doubts = [
        f"Your mark on {mark.name} was not applied to {by_id[deal_id].name or 'a deal with no name'}, which "
        f"may be another company. Mark that deal, or use --clear to end this note: incubator mark {deal_id}"
        for deal_id, mark in doubted.items()
        if deal_id not in standing and not mark.is_blank
    ]
    return {deal_id: mark for deal_id, mark in standing.items() if not mark.is_blank}, doubts
