"""An advisor's calls."""

from collections.abc import Sequence
from typing import Any

from incubator.calls.attempt import Call
from incubator.run.track import Track
from incubator.schemas.ideas import USER, Feedback, FeedbackReply, Idea, PastIdea, RepeatCheck, repeat_reply
from incubator.schemas.plans import (
    Deliberation,
    DeliberationReply,
    Plan,
    PlanReply,
    Review,
    ReviewReply,
    RevisedPlanReply,
    mean_readiness,
)
from incubator.tasks.briefing import new_call, prompt_for, quote, quote_companies, quote_idea, stamped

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
    return new_call(
        "repeat_check",
        advisor,
        label=f"repeat check by {advisor}",
        prompt=prompt_for(advisor, "repeat_check", idea=quote_idea(idea), earlier_ideas=shown),
        reply_type=repeat_reply(tuple(earlier)),
        record=record,
        founder=_founder_of(idea),
        idea_id=idea.idea_id,
    )


def give_feedback(advisor: str, idea: Idea) -> Call[Feedback]:
    return new_call(
        "feedback",
        advisor,
        label=f"feedback by {advisor}",
        prompt=prompt_for(advisor, "feedback", idea=quote_idea(idea)),
        reply_type=FeedbackReply,
        record=stamped(Feedback, idea_id=idea.idea_id, reviewer_provider=advisor),
        founder=_founder_of(idea),
        idea_id=idea.idea_id,
    )


def review(advisor: str, track: Track, idea: Idea, plan: Plan, round_number: int) -> Call[Review]:
    role = track.cast.role(advisor, round_number)
    own = [
        {"round": earlier.round, "seat": earlier.advisor_role} | quote(earlier, ReviewReply)
        for earlier in track.reviews
        if earlier.reviewer_provider == advisor
    ]
    values = {
        "idea": quote_idea(idea),
        "real_company": idea.source is not None,
        "companies": quote_companies(track.neighbours),
        "plan": quote(plan, RevisedPlanReply if plan.changelog else PlanReply),
        "earlier_reviews": own,
    }
    known = {
        "idea_id": idea.idea_id,
        "reviewer_provider": advisor,
        "advisor_role": role,
        "round": round_number,
    }
    return new_call(
        "review",
        advisor,
        label=f"round {round_number}: review by {advisor}",
        prompt=prompt_for(advisor, "review", role=role, round_number=round_number, **values),
        reply_type=ReviewReply,
        record=stamped(Review, **known),
        founder=track.founder,
        idea_id=idea.idea_id,
        number=round_number,
    )


def deliberate(
    lead: str, track: Track, idea: Idea, plan: Plan, reviews: Sequence[Review]
) -> Call[Deliberation]:
    round_number = reviews[0].round
    heard = [{"seat": review.advisor_role} | quote(review, ReviewReply) for review in reviews]
    known = {"idea_id": idea.idea_id, "lead_advisor": lead, "round": round_number}
    return new_call(
        "deliberation",
        lead,
        label=f"round {round_number}: deliberation by {lead}",
        prompt=prompt_for(
            lead, "deliberation", idea=quote_idea(idea), plan=quote(plan, PlanReply), reviews=heard
        ),
        reply_type=DeliberationReply,
        record=stamped(Deliberation, avg_score=mean_readiness(reviews), **known),
        founder=track.founder,
        idea_id=idea.idea_id,
        number=round_number,
    )


def _founder_of(idea: Idea) -> str | None:
    return None if idea.proposer_provider == USER else idea.proposer_provider
