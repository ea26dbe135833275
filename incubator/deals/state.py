"""A screen as far as it has got. Each stage takes one, and returns one with more answers."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import BaseModel

from incubator.deals.answers import Answer, Answers, Ask
from incubator.deals.funnel import Funnel
from incubator.deals.planted import without_pointed_out
from incubator.deals.scorecard import checked_assessment, checked_diligence, rulings
from incubator.evidence import deal_queries
from incubator.prompts.loader import Mandate, render
from incubator.schemas import steps
from incubator.schemas.deals import Deal, DealDecision, Listing, assessment_reply, diligence_reply
from incubator.schemas.evidence import Lookup, Query, latest_lookups, passages_in
from incubator.schemas.ideas import NearCompany, by_address
from incubator.schemas.pitches import Comparison
from incubator.schemas.settings import Settings

DEFAULT_FINALISTS = 10
_WEBSITE_HEADINGS = ("website", "url", "domain", "homepage")


class Question(NamedTuple):
    """What one call's prompt is filled with, and how its reply is read."""

    material: dict[str, object]
    reply: type[BaseModel]
    record: Callable[[dict[str, Any]], Answer]
    """Makes the record of a reply, and checks its quotes."""


@dataclass(frozen=True)
class ScreenState:
    settings: Settings
    funnel: Funnel
    answers: Answers = field(default_factory=Answers)
    neighbours: Mapping[str, list[NearCompany]] = field(default_factory=dict)
    evidence: Sequence[Lookup] = ()

    @classmethod
    def of(cls, settings: Settings, listings: Sequence[Listing]) -> "ScreenState":
        assert settings.criteria
        pipeline = settings.pipeline
        funnel = Funnel(
            deals=[listing.deal for listing in listings],
            criteria=settings.criteria,
            places=DEFAULT_FINALISTS if pipeline.finalists is None else pipeline.finalists,
            advisors=settings.roles.advisors,
            investors=settings.roles.investors,
            advisor_roles=settings.advisor_roles,
            marks={listing.deal.deal_id: listing.mark for listing in listings if listing.mark},
            panel_size=pipeline.panel_size,
        )
        return cls(settings, funnel)

    @cached_property
    def deals(self) -> dict[str, Deal]:
        return {deal.deal_id: deal for deal in self.funnel.deals}

    @cached_property
    def finalists(self) -> list[str]:
        return self.funnel.finalists(self.answers)

    def plus(
        self, asked: Iterable[Ask], answers: Iterable[Answer], retired: Iterable[str] = ()
    ) -> "ScreenState":
        return replace(self, answers=self.answers.plus(asked, answers, retired))

    def with_evidence(self, lookups: Iterable[Lookup]) -> "ScreenState":
        return replace(self, evidence=latest_lookups([*self.evidence, *lookups]))

    def question(self, ask: Ask, *, with_neighbours: bool = True) -> Question:
        criteria, deal_id, judge = self.funnel.criteria, ask.deal_id, ask.judge
        if ask.step == steps.ASSESSMENT.name:
            whole = self.deals[deal_id]
            # A judge is not told which answer rules a deal out, nor the weights: code applies both.
            lines = {name: line.ask for name, line in criteria.scorecard.items()}
            return Question(
                {"rules": criteria.rules, "criteria": lines} | _shown(whole),
                assessment_reply(criteria, noted=bool(whole.fund_note)),
                lambda reply: checked_assessment(reply, whole, criteria, judge),
            )
        deal = self._without_planted(deal_id)
        scorecard: dict[str, object] = {"criteria": criteria.model_dump()["scorecard"]}
        if ask.step == steps.DEAL_COMPARISON.name:
            return Question(
                scorecard | _shown(deal, "_a") | _shown(self._without_planted(ask.rival), "_b"),
                steps.DEAL_COMPARISON.reply,
                lambda reply: Comparison(idea_a=deal_id, idea_b=ask.rival, investor_provider=judge, **reply),
            )
        near = [one.quoted() for one in self.neighbours.get(deal_id, []) if with_neighbours]
        material = scorecard | _shown(deal) | {"companies": near}
        if ask.step == steps.DILIGENCE.name:
            found = rulings(self.answers.assessments.get(deal_id, []), criteria)
            open_rules = {one.rule: criteria.rules[one.rule] for one in found if one.is_open}
            evidence = passages_in(one for one in self.evidence if one.subject_id == deal_id)
            return Question(
                material | {"role": ask.role, "open_rules": open_rules, "evidence": by_address(evidence)},
                diligence_reply(with_evidence=bool(evidence)),
                lambda reply: checked_diligence(reply, deal, judge, ask.role, evidence),
            )
        reports = sorted(self.answers.diligence(deal_id), key=attrgetter("advisor_role", "reviewer_provider"))
        unsigned = [
            one.model_dump(exclude={"deal_id", "reviewer_provider"}, exclude_none=True) for one in reports
        ]
        return Question(
            material | {"diligence": unsigned},
            steps.DEAL_DECISION.reply,
            lambda reply: DealDecision(deal_id=deal_id, investor_provider=judge, **reply),
        )

    def queries(self, deal_id: str) -> list[Query]:
        deal = self._without_planted(deal_id)
        sites = [part.value for part in deal.material if part.label.lower().endswith(_WEBSITE_HEADINGS)]
        material = " ".join(part.value for part in deal.material)
        return deal_queries(deal.own_name, material, next(iter(sites), None))

    def open_queries(self, deal_id: str) -> list[Query]:
        if not self.settings.search:
            return []
        found = {one.query.topic for one in self.evidence if one.subject_id == deal_id and one.found}
        return [query for query in self.queries(deal_id) if query.topic not in found]

    def searches_to_make(self) -> list[tuple[str, Query]]:
        """A search that failed is tried again on a resume, until advisors have been paid to do without it."""
        waiting = [deal_id for deal_id in self.finalists if not self.answers.diligence(deal_id)]
        return [(deal_id, query) for deal_id in waiting for query in self.open_queries(deal_id)]

    def basis(self, ask: Ask) -> str:
        """A hash of the model and its prompt, without the date and the near companies, which drift."""
        seat = self.settings.provider(ask.judge)
        mandate = Mandate(thesis=self.settings.thesis, persona=seat.persona)
        prompt = render(ask.step, mandate, **self.question(ask, with_neighbours=False).material)
        return _hash(ask, seat.type, seat.model, seat.effort, prompt.system, prompt.user)

    def search_basis(self, deal_id: str, query: Query) -> str:
        assert self.settings.search
        return _hash(deal_id, self.settings.search.type, query.model_dump())

    def _without_planted(self, deal_id: str) -> Deal:
        return without_pointed_out(self.deals[deal_id], self.answers.assessments.get(deal_id, []))


def _shown(deal: Deal, side: str = "") -> dict[str, object]:
    return {f"deal{side}": by_address(deal.material), f"fund_note{side}": deal.fund_note}


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
