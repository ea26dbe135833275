"""Work that each step would otherwise do for the first time while its calls wait."""

from incubator.prompts.loader import load_all
from incubator.providers.reply_schema import format_note
from incubator.schemas.ideas import Feedback, FeedbackReply, Idea, Selection
from incubator.schemas.pitches import Decision, DecisionReply, Pitch, PitchReply
from incubator.schemas.plans import Plan, PlanReply, Review, ReviewReply
from incubator.schemas.run import Round


def rehearse() -> None:
    """It also means that a broken prompt file fails before a pipeline call is paid for."""
    load_all()
    for reply_type in (FeedbackReply, PlanReply, ReviewReply, PitchReply, DecisionReply):
        format_note(reply_type)
    for record_type in (Idea, Feedback, Selection, Plan, Review, Round, Pitch, Decision):
        record_type.model_rebuild()
