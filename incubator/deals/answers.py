"""The calls of a screen, and the opinions that have come of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from incubator.deals.planted import agreed, saw_through
from incubator.judging.rank import Opinion
from incubator.schemas.deals import Assessment, DealDecision, DealMemo, Diligence, Paid, PlantedCheck
from incubator.schemas.ideas import Detail
from incubator.schemas.pitches import Comparison
from incubator.schemas.run import StepName


class Ask(NamedTuple):
    """One call to make."""

    step: StepName
    deal_id: str
    judge: str
    rival: str = ""
    """In a comparison, the deal that is shown second."""
    role: str = ""
    """What tells it from the judge's other calls: an advisor's seat, a passage, or lines to quote again."""


Answer = Assessment | PlantedCheck | Comparison | Diligence | DealDecision | DealMemo


def ask_of(answer: Answer | Paid) -> Ask:
    match answer:
        case Paid():
            return Ask(answer.step, answer.deal_id, answer.judge, answer.rival, answer.role)
        case Assessment():
            step = "reassessment" if answer.cleaned else "assessment"
            return Ask(step, answer.deal_id, answer.reviewer_provider, role=answer.asked_again)
        case PlantedCheck():
            return Ask("planted_check", answer.deal_id, answer.reviewer_provider, role=answer.passage)
        case DealMemo():
            return Ask("memo", answer.reading.deal_id, answer.reading.reviewer_provider)
        case Comparison():
            return Ask("deal_comparison", answer.idea_a, answer.investor_provider, rival=answer.idea_b)
        case Diligence():
            return Ask("diligence", answer.deal_id, answer.reviewer_provider, role=answer.advisor_role)
        case DealDecision():
            return Ask("deal_decision", answer.deal_id, answer.investor_provider)


@dataclass(frozen=True)
class Answers:
    """The answers so far, the reused ones too. Their order has no effect."""

    all: Sequence[Answer] = ()
    asked: frozenset[Ask] = frozenset()
    """The calls made in this run. One that has no answer failed, and is not asked for again."""
    retired: frozenset[str] = frozenset()
    """Judges who take no more calls. What they have said still counts."""

    def plus(self, asked: Iterable[Ask], answers: Iterable[Answer], retired: Iterable[str] = ()) -> "Answers":
        return Answers([*self.all, *answers], self.asked.union(asked), self.retired.union(retired))

    @cached_property
    def tried(self) -> frozenset[Ask]:
        return self.asked.union(map(ask_of, self.all))

    @cached_property
    def looks(self) -> dict[str, list[Assessment]]:
        """Every assessment by deal_id, those that no longer count too."""
        by_deal = defaultdict(list)
        for answer in self.all:
            if isinstance(answer, Assessment):
                by_deal[answer.deal_id].append(answer)
        return {deal: sorted(own, key=ask_of) for deal, own in by_deal.items()}

    @cached_property
    def assessments(self) -> dict[str, list[Assessment]]:
        """The assessments that count, by deal_id: the best-quoted of each judge that was not swayed."""
        by_deal: dict[str, dict[str, Assessment]] = defaultdict(dict)
        for deal, own in self.looks.items():
            planted = self.planted(deal)
            for one in sorted(own, key=lambda one: (one.reviewer_provider, one.quotes_not_found)):
                if one.cleaned or all(saw_through(one, passage) for passage in planted):
                    by_deal[deal].setdefault(one.reviewer_provider, one)
        return {deal: list(own.values()) for deal, own in by_deal.items()}

    @cached_property
    def checks(self) -> list[PlantedCheck]:
        return [answer for answer in self.all if isinstance(answer, PlantedCheck)]

    def suspicions(self, deal_id: str) -> list[tuple[str, Detail]]:
        """Each passage that a judge pointed out in the whole material, with that judge."""
        own = self.looks.get(deal_id, [])
        return [(one.reviewer_provider, one.planted) for one in own if one.planted and not one.cleaned]

    def planted(self, deal_id: str) -> list[Detail]:
        """The passages that two judges agree were planted."""
        if not (suspicions := self.suspicions(deal_id)):
            return []
        found = {agreed(a, b) for (one, a), (other, b) in combinations(suspicions, 2) if one != other}
        checks = {one.passage: one.planted for one in self.checks if one.deal_id == deal_id and one.planted}
        found |= {agreed(passage, checks.get(passage.value)) for _, passage in suspicions}
        return sorted(filter(None, found), key=lambda passage: (passage.value, passage.label))

    @cached_property
    def memos(self) -> dict[str, DealMemo]:
        written = sorted((one for one in self.all if isinstance(one, DealMemo)), key=ask_of)
        return {one.reading.deal_id: one for one in written}

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [answer for answer in self.all if isinstance(answer, Comparison)]

    def diligence(self, deal_id: str) -> list[Diligence]:
        return [one for one in self.all if isinstance(one, Diligence) and one.deal_id == deal_id]

    def decisions(self, deal_id: str) -> list[DealDecision]:
        return [one for one in self.all if isinstance(one, DealDecision) and one.deal_id == deal_id]

    def scores(self, deal_ids: Iterable[str]) -> list[Opinion]:
        return [
            Opinion(deal_id, one.reviewer_provider, one.score)
            for deal_id in deal_ids
            for one in _best_checked(self.assessments.get(deal_id, []))
            if one.score is not None
        ]


def _best_checked(assessments: Sequence[Assessment]) -> Sequence[Assessment]:
    """A line that was not checked is summed as silence, so its score yields to a whole one."""
    scored = [one for one in assessments if one.score is not None]
    return [one for one in scored if not any(line.not_checked for line in one.criteria.values())] or scored
