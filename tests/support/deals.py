"""Deals and opinions of them, for tests that need no model."""

from datetime import UTC, datetime

from incubator.config.seats import simulated_seats
from incubator.deals.answers import Answers
from incubator.deals.funnel import Funnel
from incubator.deals.state import ScreenState
from incubator.schemas.deals import Assessment, Criteria, Criterion, CriterionAnswer, Deal, Mark, RuleAnswer
from incubator.schemas.ideas import Detail
from incubator.schemas.settings import Roles, Settings

CRITERIA = Criteria(
    must={"geography": "Based in the US or the UK"},
    exclude={"defence": "Sells weapons or to the military"},
    scorecard={"team": Criterion(weight=3, ask="Who?"), "market": Criterion(weight=1, ask="How large?")},
)


def deal(name="Acme", **parts):
    material = [Detail(label=label, value=value) for label, value in ({"name": name} | parts).items()]
    return Deal(deal_id=name, name=name, origin="deals.csv, row 2", material=material)


def assessment(deal_id, judge, score=6, geography="yes", defence="unknown", **rest):
    holds = {"geography": geography, "defence": defence}
    return Assessment(
        deal_id=deal_id,
        reviewer_provider=judge,
        rules={name: RuleAnswer(quote="its words", source="slide 2", holds=holds[name]) for name in holds},
        criteria={"team": CriterionAnswer(quote=f"by {judge}", score=score), "market": CriterionAnswer()},
        top_strength="Strong.",
        top_weakness="Weak.",
        question="Why?",
        score=score,
        **rest,
    )


def marks(**verdicts):
    day = datetime(2026, 1, 1, tzinfo=UTC)
    return {name: Mark(subject_id=name, verdict=verdict, marked_at=day) for name, verdict in verdicts.items()}


def question(ask, deals, answers=()):
    """What a screen of these deals puts to a judge."""
    seat = simulated_seats()[0].model_copy(update={"name": ask.judge})
    settings = Settings(providers=[seat], roles=Roles(founders=[], advisors=[], investors=[]))
    return ScreenState(settings, Funnel(deals, CRITERIA, 1, [], [], []), Answers(answers)).question(ask)
