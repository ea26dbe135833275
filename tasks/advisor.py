"""An advisor's calls."""

from collections.abc import Sequence
from typing import Any

from incubator.calls.call import Call
from incubator.schemas import steps
from incubator.schemas.evidence import Lookup, passages_in
from incubator.schemas.ideas import Feedback, Idea, PastIdea, RepeatCheck, by_address, repeat_reply
from incubator.schemas.plans import (
    Deliberation,
    Plan,
    PlanReply,
    Review,
    ReviewReply,
    RevisedPlanReply,
    mean_readiness,
)
from incubator.schemas.run import Round
from incubator.schemas.ventures import Venture
from incubator.tasks.briefing import new_call, quote, quote_idea, quote_surroundings, quote_venture, stamped

_EARLIER_SUMMARY_CHARACTERS = 1200


def check_repeat(advisor: str, idea: Idea, shortlist: Sequence[PastIdea]) -> Call[RepeatCheck]:
    earlier = {past.idea_id: past for past in shortlist}

    def record(answer: dict[str, Any]) -> RepeatCheck:
        repeats = earlier.get(answer["same_as"])
        return RepeatCheck(
            idea_id=idea.idea_id, checker_provider=advisor, idea=idea, repeats=repeats, **answer
        )

    shown = [
        {"idea_id": past.idea_id, "title": past.title, "summary": past.summary[:_EARLIER_SUMMARY_CHARACTERS]}
        for past in earlier.values()
    ]
    material = {"idea": quote_idea(idea), "earlier_ideas": shown}
    return new_call(steps.REPEAT_CHECK, advisor, idea, material, record, reply=repeat_reply(tuple(earlier)))


def give_feedback(advisor: str, idea: Idea, rivals: Sequence[Lookup] = ()) -> Call[Feedback]:
    record = stamped(Feedback, idea_id=idea.idea_id, reviewer_provider=advisor)
    material = {"idea": quote_idea(idea), "evidence": by_address(passages_in(rivals))}
    return new_call(steps.FEEDBACK, advisor, idea, material, record)


def review(advisor: str, venture: Venture, plan: Plan, earlier: Sequence[Round]) -> Call[Review]:
    number = len(earlier) + 1
    role = venture.role(advisor, number)
    material = quote_venture(venture) | quote_surroundings(venture)
    material |= {
        "role": role,
        "round_number": number,
        "plan": quote(plan, RevisedPlanReply if plan.changelog else PlanReply),
        "earlier_reviews": [
            {"round": own.round, "seat": own.advisor_role} | quote(own, ReviewReply)
            for reviewed in earlier
            for own in reviewed.reviews
            if own.reviewer_provider == advisor
        ],
    }
    record = stamped(Review, idea_id=plan.idea_id, reviewer_provider=advisor, advisor_role=role, round=number)
    return new_call(steps.REVIEW, advisor, venture, material, record, number=number)


def deliberate(lead: str, venture: Venture, plan: Plan, reviews: Sequence[Review]) -> Call[Deliberation]:
    number, mean = reviews[0].round, mean_readiness(reviews)
    material = {
        "idea": quote_idea(venture.idea),
        "plan": quote(plan, PlanReply),
        "reviews": [{"seat": review.advisor_role} | quote(review, ReviewReply) for review in reviews],
    }
    record = stamped(Deliberation, idea_id=plan.idea_id, lead_advisor=lead, round=number, avg_score=mean)
    return new_call(steps.DELIBERATION, lead, venture, material, record, number=number)
