"""Finds the one deal or generated idea that a person means."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from incubator.errors import ConfigError
from incubator.ledger.history import search_ideas
from incubator.ledger.ledger import Ledger
from incubator.ledger.rows import folded
from incubator.ledger.screens import last_seen
from incubator.schemas.deals import Mark
from incubator.schemas.ideas import USER

_SHOWN = 8


class _Candidate(NamedTuple):
    mark: Mark
    ids: list[str]
    names: list[str]


def find_subject(out: Path, named: str, *, own_ideas: bool = False) -> Mark:
    """A blank mark for what is named. An id beats a name, and a real run a simulated one."""
    wanted = _plain(named)
    found: list[_Candidate] = []
    if wanted and Ledger.exists(out):
        with Ledger.open(out) as ledger:
            ledger.sync(out)
            found = [
                each
                for simulated in (False, True)
                for each in _candidates(ledger, wanted, simulated, own_ideas)
            ]
    if not found:
        raise ConfigError(f"No deal or generated idea in {out} goes by that. Check the name, and --out.")
    meant = [each.mark for each in found if wanted in map(_plain, each.ids)]
    meant = meant or [each.mark for each in found if wanted in map(_plain, each.names)]
    meant = [mark for mark in meant if not mark.simulated] or meant
    if len({mark.subject_id for mark in meant}) == 1:
        return meant[0]
    options = {mark.subject_id: _described(mark) for mark in meant or [each.mark for each in found]}
    lines = [f"  {subject_id}: {name}" for subject_id, name in options.items()]
    problem = "Several go by that name" if meant else "Nothing has just that name"
    raise ConfigError("\n".join([f"{problem}. Give one of these ids:", *lines[:_SHOWN]]))


def _candidates(ledger: Ledger, wanted: str, simulated: bool, own_ideas: bool) -> Iterator[_Candidate]:
    blank = partial(Mark, simulated=simulated, marked_at=datetime.now(UTC))
    # Only as it last stood: an id that it once had may be another's now. Ids made from row counters gave
    # one company several, and the latest is meant.
    seen = sorted(last_seen(ledger, simulated=simulated), key=lambda deal: deal.run_id)
    for deal in {(deal.name, deal.fingerprint): deal for deal in seen}.values():
        text = folded(f"{deal.name} {deal.source_id or ''}")
        if wanted != deal.deal_id and not all(word in text for word in wanted.split()):
            continue
        mark = blank(subject_id=deal.deal_id, name=deal.name, company=deal.company)
        yield _Candidate(mark, [deal.deal_id, deal.source_id or ""], [deal.name])
    for idea in search_ideas(ledger, wanted, simulated=simulated)[0]:
        # A user's own row is confidential, and a mark on an idea goes to every founder.
        if own_ideas or idea.proposer != USER:
            # A founder may retitle the idea that it builds. The mark keeps the title that the person used.
            for title in filter(None, (idea.title, idea.venture_title)):
                mark = blank(subject_id=idea.idea_id, name=title, idea=idea.summary)
                yield _Candidate(mark, [idea.idea_id], [title, title.partition(":")[0]])


def _described(mark: Mark) -> str:
    words = (mark.company.description or mark.company.deck) if mark.company else ""
    return " ".join(f"{mark.name[:80]}{words and '. '}{words[:80]}".split())


def _plain(text: str) -> str:
    return " ".join(folded(text).split())
