"""An advisor's calls."""

from collections.abc import Sequence
from typing import Any

from incubator.calls.call import Call
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.evidence import Lookup, passages_in
from incubator.schemas.ideas import Feedback, Idea, PastIdea, RepeatCheck, by_address, repeat_reply
from incubator.schemas.plans import (
    Deliberation,
    Plan,
    Review,
    ReviewReply,
    mean_readiness,
)
from incubator.schemas.run import Round
from incubator.schemas.ventures import Venture
from incubator.tasks.briefing import (
    new_call,
    quote,
    quote_idea,
    quote_plan,
    quote_reviews,
    quote_surroundings,
    quote_venture,
    stamped,
)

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
    """The roles rotate, and an advisor remembers, over all the runs of a venture."""
    origin, number = current_run.get().settings.origin, len(earlier) + 1
    rounds = [*(origin.reviews if origin else []), *(reviewed.reviews for reviewed in earlier)]
    role = venture.role(advisor, len(rounds) + 1)
    material = quote_venture(venture, plan) | quote_surroundings(venture)
    material |= {
        "role": role,
        "round_number": len(rounds) + 1,
        "plan": quote_plan(plan, changelog=True),
        "earlier_reviews": [
            {"round": n, "seat": own.advisor_role} | quote(own, ReviewReply)
            for n, reviews in enumerate(rounds, start=1)
            for own in reviews
            if own.reviewer_provider == advisor
        ],
    }
    record = stamped(Review, idea_id=plan.idea_id, reviewer_provider=advisor, advisor_role=role, round=number)
    return new_call(steps.REVIEW, advisor, venture, material, record, number=number)


def deliberate(lead: str, venture: Venture, plan: Plan, reviews: Sequence[Review]) -> Call[Deliberation]:
    number, mean = reviews[0].round, mean_readiness(reviews)
    material = quote_venture(venture, plan) | {"reviews": quote_reviews(reviews)}
    del material["real_company"]
    record = stamped(Deliberation, idea_id=plan.idea_id, lead_advisor=lead, round=number, avg_score=mean)
    return new_call(steps.DELIBERATION, lead, venture, material, record, number=number)
