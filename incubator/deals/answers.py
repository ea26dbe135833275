"""The calls of a screen, and the opinions that have come of them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from incubator.deals.planted import counted_assessments
from incubator.judging.rank import Opinion
from incubator.schemas.deals import Assessment, DealDecision, Diligence, Paid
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
    """In diligence, the advisor's seat."""


Answer = Assessment | Comparison | Diligence | DealDecision


def ask_of(answer: Answer | Paid) -> Ask:
    match answer:
        case Paid():
            return Ask(answer.step, answer.deal_id, answer.judge, answer.rival, answer.role)
        case Assessment():
            return Ask("assessment", answer.deal_id, answer.reviewer_provider)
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
    def assessments(self) -> dict[str, list[Assessment]]:
        """The assessments by deal_id, in the order of their judges' names."""
        by_deal = defaultdict(list)
        for answer in self.all:
            if isinstance(answer, Assessment):
                by_deal[answer.deal_id].append(answer)
        return {deal: sorted(own, key=lambda one: one.reviewer_provider) for deal, own in by_deal.items()}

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
            for one in counted_assessments(self.assessments.get(deal_id, []))
            if one.score is not None
        ]
