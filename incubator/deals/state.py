"""A screen as far as it has got. Each stage takes one, and returns one with more answers."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from pydantic import BaseModel

from incubator.deals.answers import Answer, Answers, Ask, ask_of
from incubator.deals.funnel import Funnel
from incubator.deals.planted import without
from incubator.deals.scorecard import (
    checked_assessment,
    checked_diligence,
    checked_memo,
    pointed_out,
    rulings,
)
from incubator.deals.window import fit, room_of
from incubator.evidence import deal_queries
from incubator.prompts.loader import Mandate, render
from incubator.schemas import steps
from incubator.schemas.deal_replies import MemoReply, assessment_reply, diligence_reply, wire_keys
from incubator.schemas.deals import Deal, DealDecision, Listing, PlantedCheck
from incubator.schemas.evidence import Lookup, Query, latest_lookups, passages_in
from incubator.schemas.ideas import Detail, NearCompany, by_address
from incubator.schemas.pitches import Comparison
from incubator.schemas.settings import Settings

DEFAULT_FINALISTS = 10
EVIDENCE_KEEPS = timedelta(days=30)
_AFTER_THE_SEARCH = list(steps.SCREEN)[list(steps.SCREEN).index(steps.DILIGENCE.name) :]
# These drift from night to night with no change to the deal, as when a judge was down.
_DRIFTING = ("companies", "open_rules", "diligence")
_WEBSITE_HEADINGS = ("website", "url", "domain", "homepage")


class CallParts(NamedTuple):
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
    began: datetime = field(default_factory=lambda: datetime.now(UTC))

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
        """What was said on other evidence is dropped. A search that fails leaves the old evidence."""
        found_last = sorted([*self.evidence, *lookups], key=lambda one: one.found is not None)
        state = replace(self, evidence=latest_lookups(found_last))
        asks = {Ask(steps.DILIGENCE.name, one.subject_id, "") for one in state.evidence}
        return state.before_the_search_on(
            {ask.deal_id for ask in asks if self.evidence_for(ask) != state.evidence_for(ask)}
        )

    def before_the_search_on(self, deal_ids: set[str]) -> "ScreenState":
        asked = ((ask_of(one), one) for one in self.answers.all)
        kept = [one for ask, one in asked if ask.step not in _AFTER_THE_SEARCH or ask.deal_id not in deal_ids]
        return replace(self, answers=replace(self.answers, all=kept))

    def evidence_for(self, ask: Ask) -> str | None:
        """A hash of the passages found on its deal, or None for a step that comes before the search."""
        if ask.step not in _AFTER_THE_SEARCH:
            return None
        return hash_of(by_address(self._passages(ask.deal_id)))

    def question(self, ask: Ask) -> CallParts:
        whole, room = self._whole_question(ask), room_of(self.settings.provider(ask.judge))
        for name, deal_id in (("deal", ask.deal_id), ("deal_a", ask.deal_id), ("deal_b", ask.rival)):
            if isinstance(parts := whole.material.get(name), dict):
                whole.material[name] = fit(parts, self.deals[deal_id].from_deck, room)
        return whole

    def _whole_question(self, ask: Ask) -> CallParts:
        criteria, deal_id, judge = self.funnel.criteria, ask.deal_id, ask.judge
        if ask.step == steps.ASSESSMENT.name:
            return self._assessment(ask, self.deals[deal_id])
        if ask.step == steps.PLANTED_CHECK.name:
            whole, asked = self.deals[deal_id], {"reviewer_provider": judge, "passage": ask.role}
            return CallParts(
                {"deal": by_address(whole.material), "passage": ask.role},
                steps.PLANTED_CHECK.reply,
                lambda reply: PlantedCheck(deal_id=deal_id, planted=pointed_out(reply, whole), **asked),
            )
        deal = self._without_planted(deal_id)
        if ask.step == steps.REASSESSMENT.name:
            return self._assessment(ask, deal)
        evidence = self._passages(deal_id)
        if ask.step == steps.MEMO.name:
            outside = deal.outside_view
            return CallParts(
                {"deal": by_address(outside.material), "evidence": by_address(evidence)},
                diligence_reply(MemoReply, with_evidence=bool(evidence)),
                lambda reply: checked_memo(reply, outside, judge, evidence),
            )
        scorecard: dict[str, object] = {"criteria": criteria.model_dump()["scorecard"]}
        if ask.step == steps.DEAL_COMPARISON.name:
            return CallParts(
                scorecard | _shown(deal, "_a") | _shown(self._without_planted(ask.rival), "_b"),
                steps.DEAL_COMPARISON.reply,
                lambda reply: Comparison(idea_a=deal_id, idea_b=ask.rival, investor_provider=judge, **reply),
            )
        near = [one.quoted() for one in self.neighbours.get(deal_id, [])]
        material = scorecard | _shown(deal) | {"companies": near}
        if ask.step == steps.DILIGENCE.name:
            found = rulings(self.answers.assessments.get(deal_id, []), criteria)
            open_rules = {one.rule: criteria.rules[one.rule] for one in found if one.is_open}
            return CallParts(
                material | {"role": ask.role, "open_rules": open_rules, "evidence": by_address(evidence)},
                diligence_reply(with_evidence=bool(evidence)),
                lambda reply: checked_diligence(reply, deal, judge, ask.role, evidence),
            )
        reports = sorted(self.answers.diligence(deal_id), key=attrgetter("advisor_role", "reviewer_provider"))
        unsigned = [
            one.model_dump(exclude={"deal_id", "reviewer_provider"}, exclude_none=True) for one in reports
        ]
        return CallParts(
            material | {"diligence": unsigned},
            steps.DEAL_DECISION.reply,
            lambda reply: DealDecision(deal_id=deal_id, investor_provider=judge, **reply),
        )

    def _assessment(self, ask: Ask, deal: Deal) -> CallParts:
        """A judge is not told which answer rules a deal out, nor the weights: code applies both."""
        criteria = self.funnel.criteria
        lines = {name: line.ask for name, line in criteria.scorecard.items()}
        which = {"cleaned": ask.step == steps.REASSESSMENT.name, "asked_again": ask.role}
        return CallParts(
            {"rules": _keyed(criteria.rules), "criteria": _keyed(lines), "not_found": ask.role}
            | _shown(deal),
            assessment_reply(criteria, noted=bool(deal.fund_note), backtest=self.settings.kind == "backtest"),
            lambda reply: checked_assessment(reply, deal, criteria, ask.judge).model_copy(update=which),
        )

    def queries(self, deal_id: str) -> list[Query]:
        deal = self._without_planted(deal_id)
        sites = [part.value for part in deal.material if part.label.lower().endswith(_WEBSITE_HEADINGS)]
        material = " ".join(part.value for part in deal.outside_view.material)
        return deal_queries(deal.own_name, material, next(iter(sites), None))

    def searches_to_make(self) -> list[tuple[str, Query]]:
        """A search that failed is tried again on a resume, until advisors have been paid to do without it."""
        if not self.settings.search:
            return []
        oldest = (self.began - EVIDENCE_KEEPS).date()
        done = {
            (one.subject_id, one.query.topic)
            for one in self.evidence
            if (one.found.fetched >= oldest if one.found else self.answers.diligence(one.subject_id))
        }
        wanted = ((deal_id, query) for deal_id in self.finalists for query in self.queries(deal_id))
        return [(deal_id, query) for deal_id, query in wanted if (deal_id, query.topic) not in done]

    def basis(self, ask: Ask) -> str:
        """A hash of the model and its prompt, without ids, the date, and the order and case of headings."""
        seat, step = self.settings.provider(ask.judge), steps.SCREEN[ask.step]
        material = {name: _steady(name, value) for name, value in self.question(ask).material.items()}
        language = self.settings.pipeline.language
        mandate = Mandate(thesis=self.settings.thesis, persona=seat.persona, language=language)
        prompt = render(step.prompt or step.name, mandate, **material)
        asked = ask._replace(deal_id="", rival=""), self.evidence_for(ask)
        return hash_of(asked, seat.type, seat.model, seat.effort, prompt.system, prompt.user)

    def search_basis(self, query: Query) -> str:
        assert self.settings.search
        return hash_of(self.settings.search.type, query.model_dump())

    def _passages(self, deal_id: str) -> list[Detail]:
        return passages_in(one for one in self.evidence if one.subject_id == deal_id)

    def _without_planted(self, deal_id: str) -> Deal:
        return without(self.deals[deal_id], self.answers.planted(deal_id))


def _keyed(sentences: Mapping[str, str]) -> dict[str, str]:
    """The sentences by their keys in the reply. A name that its key does not spell goes into the sentence."""
    keys = wire_keys(sentences)
    return {keys[name]: text if keys[name] == name else f"{name}: {text}" for name, text in sentences.items()}


def _shown(deal: Deal, side: str = "") -> dict[str, object]:
    return {f"deal{side}": by_address(deal.material), f"fund_note{side}": deal.fund_note}


def _steady(name: str, value: object) -> object:
    if name.startswith("deal") and isinstance(value, dict):
        parts = sorted((label.casefold(), text) for label, text in value.items())
        return {f"{n} {label}": text for n, (label, text) in enumerate(parts)}
    return type(value)() if name in _DRIFTING else value


def hash_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
