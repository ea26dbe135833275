"""An investor's calls."""

from typing import Any, NamedTuple

from incubator.calls.attempt import Call
from incubator.run.run import current_run
from incubator.run.track import Track
from incubator.schemas.ideas import Idea
from incubator.schemas.pitches import (
    Comparison,
    ComparisonReply,
    Decision,
    DecisionReply,
    Pitch,
    PitchReply,
    ThesisDecisionReply,
)
from incubator.schemas.plans import Plan, PlanReply
from incubator.tasks.briefing import new_call, prompt_for, quote, quote_companies, quote_idea, stamped


class Deck(NamedTuple):
    """What investors read about a venture."""

    track: Track
    idea: Idea
    plan: Plan
    pitch: Pitch

    def quoted(self) -> dict[str, Any]:
        return {
            "idea": quote_idea(self.idea),
            "plan": quote(self.plan, PlanReply),
            "pitch": quote(self.pitch, PitchReply),
        }


def decide(investor: str, deck: Deck) -> Call[Decision]:
    has_thesis = bool(current_run.get().settings.thesis)
    values = deck.quoted() | {
        "companies": quote_companies(deck.track.neighbours),
        "real_company": deck.idea.source is not None,
    }
    return new_call(
        "decision",
        investor,
        label=f"decision by {investor}",
        prompt=prompt_for(investor, "decision", has_thesis=has_thesis, **values),
        reply_type=ThesisDecisionReply if has_thesis else DecisionReply,
        record=stamped(Decision, idea_id=deck.idea.idea_id, investor_provider=investor),
        founder=deck.track.founder,
        idea_id=deck.idea.idea_id,
    )


def compare(investor: str, a: Deck, b: Deck) -> Call[Comparison]:
    values = {"venture_a": a.quoted(), "venture_b": b.quoted(), "real_company": a.idea.source is not None}
    return new_call(
        "comparison",
        investor,
        label=f"{a.track.name} or {b.track.name}: comparison by {investor}",
        prompt=prompt_for(investor, "comparison", **values),
        reply_type=ComparisonReply,
        record=stamped(Comparison, idea_a=a.idea.idea_id, idea_b=b.idea.idea_id, investor_provider=investor),
        founder=None,
        idea_id=f"{a.idea.idea_id}+{b.idea.idea_id}",
    )
