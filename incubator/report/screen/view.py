"""A screen, arranged as every report shows it: one entry for each deal, best first."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_args

from incubator.deals.planted import without
from incubator.report.notices import Notice, notices_of
from incubator.report.places import NO_PLACE, Place, places_in
from incubator.report.text import TITLE_LENGTH, counted, plain, shorten
from incubator.schemas.deal_replies import FACTS
from incubator.schemas.deals import (
    WORTH_MEETING,
    Assessment,
    Deal,
    DealDecision,
    DealMemo,
    DealOutcome,
    DealVerdict,
    Diligence,
    Quoted,
)
from incubator.schemas.decks import MARK, unmarked
from incubator.schemas.evidence import Lookup
from incubator.schemas.ideas import Detail, NearCompany
from incubator.schemas.ranking import Standing
from incubator.schemas.screen import ScreenRecord
from incubator.store import layout

VERDICTS: tuple[DealVerdict, ...] = get_args(DealVerdict)
TOP = 10

# A slide's lines end in no stop, and would run together on one line.
_BARE_LINE_END = re.compile(r"(?<=\w) ?\n+(?=[A-Z\d])")
_HELD = re.compile(r"\b(portfolio|portco|invested|won|active investment|current investment)\b", re.IGNORECASE)
_NOT_HELD = re.compile(r"\b(not?|non|never|ex|former|exited|anti|won't)\b", re.IGNORECASE)

Item = TypeVar("Item")
_MOST_BYTES = 100
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


@dataclass(frozen=True)
class DealView:
    """A deal's outcome, and all that was said of it."""

    outcome: DealOutcome
    place: Place
    assessments: list[Assessment]
    diligence: list[Diligence]
    decisions: list[DealDecision]
    evidence: list[Lookup]
    neighbours: list[NearCompany]
    memo: str
    """The memo's path in the run's folder, or "" for a deal that is no finalist."""
    written: DealMemo | None

    @property
    def deal(self) -> Deal:
        return self.outcome.deal

    @property
    def name(self) -> str:
        return shorten(self.deal.name, TITLE_LENGTH) or self.deal.deal_id

    @property
    def opening(self) -> Detail | None:
        return opening_of(self.deal, self.outcome.planted)

    @property
    def facts(self) -> dict[str, Quoted]:
        """Each fact in the words that most judges quoted, and of those the fewest."""
        found = {name: [one.facts[name] for one in self.assessments if name in one.facts] for name in FACTS}
        return {
            name: min(quotes, key=lambda one: (-quotes.count(one), len(one.quote or "")))
            for name, quotes in found.items()
            if quotes
        }

    @property
    def words(self) -> str:
        """What a search finds it by, beside its name. A whole deck would make the page too large."""
        deal = self.deal
        parts = [self.opening, *(part for part in deal.material if part.label not in deal.from_deck)]
        words = [shorten(part.value, 500) for part in parts if part and part.label != "name"]
        words += [fact.quote or "" for fact in self.facts.values()]
        return plain(
            " ".join([deal.source_id or "", *dict.fromkeys(words), self.outcome.reason, deal.fund_note])
        )

    @property
    def not_checked(self) -> list[str]:
        """The rules and criteria whose only answers rest on a quote that was not found."""
        rules = [one.rule for one in self.outcome.rulings if one.not_checked]
        return rules + [name for name, line in self.outcome.scorecard.items() if line.not_checked]

    @property
    def worth_meeting(self) -> bool:
        return self.outcome.verdict in WORTH_MEETING

    @property
    def votes(self) -> str:
        keen = sum(decision.decision == "meet" for decision in self.decisions)
        return f"{keen} of {len(self.decisions)}" if self.decisions else ""

    @property
    def climb(self) -> int:
        """Places gained since the last screen."""
        now, before = self.outcome.rank, self.outcome.previous_rank
        return before - now if now and before else 0

    @property
    def conflicts(self) -> list[NearCompany]:
        return list(filter(is_in_portfolio, self.neighbours))


class ScreenView:
    def __init__(self, record: ScreenRecord) -> None:
        self.record = record
        self.manifest = record.manifest
        self.interval_name = f"{record.ranking.interval_level:.0%} interval"
        places = places_in(_standings(record))
        memos = memo_paths([outcome.deal.outside_view for outcome in record.outcomes if outcome.finalist])
        written = {one.reading.deal_id: one for one in record.memos}
        assessments = _grouped(record.assessments, lambda one: one.deal_id)
        diligence = _grouped(record.diligence, lambda one: one.deal_id)
        decisions = _grouped(record.decisions, lambda one: one.deal_id)
        evidence = _grouped(record.evidence, lambda one: one.subject_id)

        def entry(outcome: DealOutcome) -> DealView:
            deal_id = outcome.deal.deal_id
            return DealView(
                outcome,
                places.get(deal_id, NO_PLACE),
                sorted(assessments[deal_id], key=lambda one: one.reviewer_provider),
                sorted(diligence[deal_id], key=lambda one: (one.advisor_role, one.reviewer_provider)),
                sorted(decisions[deal_id], key=lambda one: (-one.conviction_score, one.investor_provider)),
                evidence[deal_id],
                record.neighbours.get(deal_id, []),
                memos.get(deal_id, ""),
                written.get(deal_id),
            )

        self.entries = list(map(entry, record.outcomes))
        self.ranked = [entry for entry in self.entries if entry.place.ranked]
        self.finalists = [entry for entry in self.entries if entry.memo]
        self.counts = Counter(outcome.verdict for outcome in record.outcomes)

    def notices(self) -> list[Notice]:
        names = {entry.deal.deal_id: entry.deal.name for entry in self.entries}
        return notices_of(self.manifest, names, self.record.ranking.notes)

    def tally(self) -> str:
        if not self.entries:
            return "No deal was read."
        counts = ", ".join(f"{self.counts[verdict]:,} {verdict}" for verdict in VERDICTS)
        return f"{counted(len(self.entries), 'deal')}: {counts}."


def opening_of(deal: Deal, planted: Sequence[Detail]) -> Detail | None:
    """The first passage of a deal's material, without any planted text."""
    parts = (part for part in without(deal, planted).material if part.label != "name")
    first = next((part for part in parts if unmarked(part.value)), None)
    words = MARK.sub("…", first.value).strip("… \n") if first else ""
    return first and Detail(label=first.label, value=_BARE_LINE_END.sub(" · ", words))


def is_in_portfolio(near: NearCompany) -> bool:
    status = (near.status or "").replace("_", " ")
    return bool(_HELD.search(status)) and not _NOT_HELD.search(status)


def _standings(record: ScreenRecord) -> list[Standing]:
    """The ranked deals' standings. A close call may span an excluded deal, which the stored ones include."""
    ranked = {outcome.deal.deal_id: outcome for outcome in record.outcomes if outcome.rank}
    close: dict[str, bool] = {}
    above, unbroken = "", False
    for standing in record.ranking.standings:
        if standing.idea_id in ranked:
            close[above] = unbroken
            above, unbroken = standing.idea_id, True
        unbroken = unbroken and standing.too_close_to_next
    return [
        Standing(
            idea_id=deal_id,
            opinions=outcome.opinions,
            rank=outcome.rank,
            score=outcome.score,
            low=outcome.score_low,
            high=outcome.score_high,
            too_close_to_next=close.get(deal_id, False),
        )
        for deal_id, outcome in ranked.items()
    ]


def _grouped(items: Iterable[Item], key: Callable[[Item], str]) -> defaultdict[str, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def memo_paths(deals: Sequence[Deal]) -> dict[str, str]:
    """Each memo's file, by deal id. Namesakes are told apart by id, so that none takes the other's file."""
    stems = {deal.deal_id: _stem(deal.name) for deal in deals}
    uses = Counter(map(_as_a_disk_sees, stems.values()))
    for deal_id, stem in stems.items():
        if not stem or uses[_as_a_disk_sees(stem)] > 1 or _WINDOWS_DEVICE.fullmatch(stem):
            # No name gives an underscore, so this takes no other company's file.
            stems[deal_id] = f"{stem or 'company'}_{_stem(deal_id.removeprefix('deal-'))}"
    return {deal_id: f"{layout.MEMOS}/{stem}.html" for deal_id, stem in stems.items()}


def _stem(name: str) -> str:
    """Letters and digits of any script, with a dash for whatever is between them."""
    letters = unicodedata.normalize("NFKC", name)
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in letters).split()
    return "-".join(words).encode()[:_MOST_BYTES].decode(errors="ignore").rstrip("-")


def _as_a_disk_sees(stem: str) -> str:
    return unicodedata.normalize("NFD", stem.upper().casefold())
