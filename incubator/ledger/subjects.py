"""Finds the one deal or generated idea that a person means."""

from datetime import UTC, datetime
from pathlib import Path

from incubator.errors import ConfigError
from incubator.ledger.history import search_ideas
from incubator.ledger.ledger import Ledger
from incubator.ledger.rows import folded
from incubator.ledger.screens import search_deals
from incubator.schemas.deals import Mark
from incubator.schemas.ideas import USER

_SHOWN = 8

# A blank mark, and the ids and names that its subject goes by.
Candidate = tuple[Mark, list[str | None], list[str | None]]


def find_subject(out: Path, named: str) -> Mark:
    """A blank mark for what is named. An id beats a name, and a real run a simulated one."""
    wanted = " ".join(folded(named).split())
    found: list[Candidate] = []
    if wanted and Ledger.exists(out):
        with Ledger.open(out) as ledger:
            ledger.sync(out)
            found = [each for simulated in (False, True) for each in _candidates(ledger, wanted, simulated)]

    def among(words: list[str | None]) -> bool:
        return any(" ".join(folded(word).split()) == wanted for word in words if word)

    meant = [mark for mark, ids, _ in found if among(ids)]
    meant = meant or [mark for mark, _, names in found if among(names)]
    meant = [mark for mark in meant if not mark.simulated] or meant
    if len({mark.subject_id for mark in meant}) == 1:
        return meant[0]
    if not found:
        raise ConfigError(f"No deal or generated idea in {out} goes by that. Check the name, and --out.")
    options = {
        mark.subject_id: f"  {mark.subject_id}: {mark.name[:80]}" for mark in meant or [c[0] for c in found]
    }
    problem = "Several go by that name" if meant else "Nothing has just that name"
    raise ConfigError("\n".join([f"{problem}. Give one of these ids:", *list(options.values())[:_SHOWN]]))


def _candidates(ledger: Ledger, wanted: str, simulated: bool) -> list[Candidate]:
    now = datetime.now(UTC)
    found: list[Candidate] = [
        (
            Mark(subject_id=deal.deal_id, name=deal.name, simulated=simulated, marked_at=now),
            [deal.deal_id, deal.source_id],
            [deal.name],
        )
        for deal in search_deals(ledger, wanted, simulated=simulated)
    ]
    for idea in search_ideas(ledger, wanted, simulated=simulated)[0]:
        # A user's own row is confidential, and a mark on an idea goes to every founder.
        if idea.proposer != USER:
            titles = [title for title in (idea.venture_title, idea.title) if title]
            mark = Mark(
                subject_id=idea.idea_id, name=titles[0], idea=idea.summary, simulated=simulated, marked_at=now
            )
            found.append((mark, [idea.idea_id], [*titles, *(title.partition(":")[0] for title in titles)]))
    return found
