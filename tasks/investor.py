"""An investor's calls."""

from typing import Any

from incubator.calls.call import Call
from incubator.run.run import current_run
from incubator.schemas import steps
from incubator.schemas.pitches import Comparison, Decision, Pitch, PitchReply, decision_reply
from incubator.schemas.plans import Plan
from incubator.schemas.ventures import Outcome, Venture
from incubator.tasks.briefing import (
    new_call,
    quote,
    quote_decision,
    quote_surroundings,
    quote_venture,
    stamped,
)


def decide(investor: str, venture: Venture, plan: Plan, pitch: Pitch) -> Call[Decision]:
    settings = current_run.get().settings
    has_thesis, earlier = bool(settings.thesis), settings.origin.last_decisions if settings.origin else []
    last = next((quote_decision(one) for one in earlier if one.investor_provider == investor), None)
    material = quote_venture(venture, plan) | quote_surroundings(venture)
    material |= {"pitch": quote(pitch, PitchReply), "has_thesis": has_thesis, "last_decision": last}
    record = stamped(Decision, idea_id=venture.idea.idea_id, investor_provider=investor)
    reply = decision_reply(thesis=has_thesis, again=bool(last))
    return new_call(steps.DECISION, investor, venture, material, record, reply=reply)


def compare(investor: str, a: Outcome, b: Outcome) -> Call[Comparison]:
    def quoted(outcome: Outcome) -> dict[str, Any]:
        assert outcome.built.final_plan and outcome.pitch
        shown = quote_venture(outcome.venture, outcome.built.final_plan)
        shown = {name: part for name, part in shown.items() if part and name != "real_company"}
        return shown | {"pitch": quote(outcome.pitch, PitchReply)}

    first, second = a.venture.idea, b.venture.idea
    material = {"venture_a": quoted(a), "venture_b": quoted(b), "real_company": first.source is not None}
    record = stamped(Comparison, idea_a=first.idea_id, idea_b=second.idea_id, investor_provider=investor)
    pair, label = f"{first.idea_id}+{second.idea_id}", f"{a.venture.name} or {b.venture.name}: comparison"
    return new_call(steps.COMPARISON, investor, pair, material, record, label=label)
