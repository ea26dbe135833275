"""A founder's calls."""

from collections.abc import Sequence
from typing import Any

from incubator.calls.attempt import Call
from incubator.run.track import Track
from incubator.schemas.ideas import (
    Feedback,
    FeedbackReply,
    Idea,
    Selection,
    ideas_reply,
    new_idea_id,
    selection_reply,
)
from incubator.schemas.pitches import Pitch, PitchReply
from incubator.schemas.plans import DeliberationReply, Plan, PlanReply, ReviewReply, RevisedPlanReply
from incubator.schemas.run import Round
from incubator.tasks.briefing import new_call, prompt_for, quote, quote_companies, quote_idea, stamped


def propose(
    founder: str, count: int, covered: Sequence[str], replacement: int | None = None
) -> Call[list[Idea]]:
    def record(answer: dict[str, Any]) -> list[Idea]:
        return [
            Idea(
                idea_id=new_idea_id(founder, replacement, n, draft["summary"]),
                proposer_provider=founder,
                **draft,
            )
            for n, draft in enumerate(answer["ideas"][:count])
        ]

    return new_call(
        "ideas",
        founder,
        label=f"{'replacement ideas' if replacement else 'ideas'} by {founder}",
        prompt=prompt_for(founder, "ideas", count=count, covered=list(covered)),
        reply_type=ideas_reply(count),
        record=record,
        founder=founder,
        number=replacement,
    )


def select(founder: str, ideas: Sequence[Idea], feedback: Sequence[Feedback]) -> Call[Selection]:
    def record(answer: dict[str, Any]) -> Selection:
        refined = Idea(
            idea_id=answer["selected_idea_id"], proposer_provider=founder, **answer["refined_idea"]
        )
        return Selection.model_validate(answer | {"founder_provider": founder, "refined_idea": refined})

    offered = [
        {"idea_id": idea.idea_id}
        | quote_idea(idea)
        | {"feedback": [quote(note, FeedbackReply) for note in feedback if note.idea_id == idea.idea_id]}
        for idea in ideas
    ]
    return new_call(
        "selection",
        founder,
        label=f"selection by {founder}",
        prompt=prompt_for(founder, "selection", ideas=offered),
        reply_type=selection_reply(tuple(idea.idea_id for idea in ideas)),
        record=record,
        founder=founder,
    )


def write_plan(track: Track, idea: Idea, answering: tuple[Plan, Round] | None = None) -> Call[Plan]:
    """Plan v0, or the version that answers a round of reviews."""
    values: dict[str, object] = {
        "idea": quote_idea(idea),
        "real_company": idea.source is not None,
        "companies": quote_companies(track.neighbours),
    }
    version = 0
    if answering:
        plan, heard = answering
        version = heard.number
        values |= {
            "plan": quote(plan, PlanReply),
            "brief": quote(heard.deliberation, DeliberationReply) if heard.deliberation else None,
            "reviews": [
                {"seat": review.advisor_role} | quote(review, ReviewReply) for review in heard.reviews
            ],
        }
    return new_call(
        "plan",
        track.founder,
        label=f"plan v{version} by {track.founder}",
        prompt=prompt_for(track.founder, "revision" if answering else "plan", **values),
        reply_type=RevisedPlanReply if answering else PlanReply,
        record=stamped(Plan, idea_id=idea.idea_id, founder_provider=track.founder, version=version),
        founder=track.founder,
        idea_id=idea.idea_id,
        number=version,
    )


def write_pitch(track: Track, idea: Idea, plan: Plan) -> Call[Pitch]:
    values = {
        "idea": quote_idea(idea),
        "real_company": idea.source is not None,
        "plan": quote(plan, PlanReply),
    }
    return new_call(
        "pitch",
        track.founder,
        label=f"pitch by {track.founder}",
        prompt=prompt_for(track.founder, "pitch", **values),
        reply_type=PitchReply,
        record=stamped(Pitch, idea_id=idea.idea_id, founder_provider=track.founder),
        founder=track.founder,
        idea_id=idea.idea_id,
    )
