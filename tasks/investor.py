"""An investor's calls."""

from typing import Any

from incubator.calls.call import Call
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.pitches import Comparison, Decision, Pitch, PitchReply, ThesisDecisionReply
from incubator.schemas.plans import Plan, PlanReply
from incubator.schemas.ventures import Outcome, Venture
from incubator.tasks.briefing import new_call, quote, quote_idea, quote_surroundings, quote_venture, stamped


def decide(investor: str, venture: Venture, plan: Plan, pitch: Pitch) -> Call[Decision]:
    has_thesis = bool(current_run.get().settings.thesis)
    material = quote_venture(venture) | _quote_pitch(plan, pitch)
    material |= quote_surroundings(venture) | {"has_thesis": has_thesis}
    record = stamped(Decision, idea_id=venture.idea.idea_id, investor_provider=investor)
    reply = ThesisDecisionReply if has_thesis else None
    return new_call(steps.DECISION, investor, venture, material, record, reply=reply)


def compare(investor: str, a: Outcome, b: Outcome) -> Call[Comparison]:
    def quoted(outcome: Outcome) -> dict[str, Any]:
        assert outcome.built.final_plan and outcome.pitch
        idea = quote_idea(outcome.venture.idea)
        return {"idea": idea} | _quote_pitch(outcome.built.final_plan, outcome.pitch)

    first, second = a.venture.idea, b.venture.idea
    material = {"venture_a": quoted(a), "venture_b": quoted(b), "real_company": first.source is not None}
    record = stamped(Comparison, idea_a=first.idea_id, idea_b=second.idea_id, investor_provider=investor)
    pair, label = f"{first.idea_id}+{second.idea_id}", f"{a.venture.name} or {b.venture.name}: comparison"
    return new_call(steps.COMPARISON, investor, pair, material, record, label=label)


def _quote_pitch(plan: Plan, pitch: Pitch) -> dict[str, Any]:
    return {"plan": quote(plan, PlanReply), "pitch": quote(pitch, PitchReply)}
