"""What a simulated judge writes. Each score is the idea's hidden quality, plus leniency, plus noise."""

import re
from collections import Counter

from incubator.providers.simulated.call import Call, Json, clip, number, record, records, text, texts
from incubator.providers.simulated.concept import Concept, concept_of
from incubator.providers.simulated.concerns import CONCERNS, STRENGTHS, Concern, still_open
from incubator.schemas.pitches import INVEST_FROM

NOISE = 0.7
_READY_FROM = 7
_FIXES_PER_REVISION = 3.5
_POLISH = "Only polish is left for {name}. Open the pitch with the pilot targets."
_WOULD_PASS = (
    "Pilots with {buyers} that end without a contract.",
    "An existing vendor giving away something like {name}.",
    "Pilots of {name} that save far less than {hours} hours a week.",
)
_WOULD_INVEST = (
    "Five {buyers} paying {price}.",
    "A pilot of {name} that measurably saves {hours} hours a week.",
    "A signed reseller with access to a hundred {buyers}.",
)
_EDGES = (
    "has the more urgent buyer",
    "has the shorter path to a first sale",
    "would be harder to copy",
    "needs less capital to prove itself",
)


def score_of(call: Call, merit: float) -> int:
    return min(10, max(1, round(merit + call.leniency + call.dice.gauss(0, NOISE))))


def _progress(call: Call) -> float:
    """From 0 towards 1. Each revision of a plan closes half of the gap that is left."""
    plan = record(call.material, "plan")
    revisions = max(
        # A first plan already holds one fix, from the refinement of its idea.
        (len(CONCERNS) - len(still_open(plan)) - 1) / _FIXES_PER_REVISION,
        number(plan, "version"),
        len(records(call.material, "your_earlier_reviews")),
    )
    return 1 - float(0.5**revisions)


def _doubts(call: Call, count: int) -> list[Concern]:
    """Concerns that the plan has not answered, those of the judge's own seat first."""
    concerns = still_open(record(call.material, "plan"))
    call.dice.shuffle(concerns)
    role = call.role
    return sorted(concerns, key=lambda concern: concern.seat not in role)[:count]


def repeat_check(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    summary = text(record(call.material, "idea"), "summary")
    offered = call.on_offer("same_as")
    for earlier in records(call.material, "earlier_ideas"):
        same = concept_of(earlier).title.casefold() == concept.title.casefold() or (
            summary and summary == text(earlier, "summary")
        )
        if same and earlier.get("idea_id") in offered:
            rationale = concept.say("Both offer {name} to {buyers}.")
            return {"rationale": rationale, "same_as": earlier["idea_id"]}
    return {"rationale": concept.say("No earlier idea offers {name} to {buyers}."), "same_as": None}


def feedback(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    doubt = call.dice.choice([concern for concern in CONCERNS if concern.shows_in_an_idea])
    return {
        "top_strength": concept.say(call.dice.choice(STRENGTHS)),
        "top_weakness": concept.say(doubt.fault),
        "suggestion": doubt.advice,
        "score": score_of(call, concept.quality),
    }


def review(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    score = score_of(call, concept.quality - 1.3 + 3.2 * _progress(call))
    doubts = _doubts(call, 1 if score >= 8 else 2 if score >= 6 else 3)
    return {
        "strength": concept.say(call.dice.choice(STRENGTHS)),
        "issues": [f"{concept.say(doubt.fault)} {doubt.advice}" for doubt in doubts]
        or [concept.say(_POLISH)],
        "readiness_score": score,
        "ready_for_pitch": score >= _READY_FROM,
    }


def deliberation(call: Call) -> Json:
    reviews = records(call.material, "reviews")
    issues = [issue for one in reviews for issue in texts(one, "issues")]
    worst = [issue for one in reviews for issue in texts(one, "issues")[:1]]
    shared = [issue for issue, count in Counter(issues).most_common() if count > 1]
    by_score = sorted(reviews, key=lambda one: number(one, "readiness_score"))
    disagreements = []
    if len({number(one, "readiness_score") for one in reviews}) > 1:
        topic = concept_of(record(call.material, "idea")).say("How close {name} is to a pitch")
        disagreements.append({"topic": topic, "positions": f"{_view(by_score[-1])} {_view(by_score[0])}"})
    return {
        "consensus_issues": shared,
        "disagreements": disagreements,
        "priority_actions": list(dict.fromkeys(shared + worst + issues))[:4],
        "overall_readiness": bool(reviews) and all(one.get("ready_for_pitch") is True for one in reviews),
    }


def _view(given: Json) -> str:
    role = text(given, "seat").replace("_", " ")
    return f"{f'The {role}' if role else 'One advisor'} gives it {number(given, 'readiness_score'):g} of 10."


def decision(call: Call) -> Json:
    concept = concept_of(record(call.material, "idea"))
    say = concept.say
    conviction = score_of(call, concept.quality - 0.9 + _progress(call))
    invests = conviction >= INVEST_FROM
    doubts = _doubts(call, 2) or call.dice.sample(CONCERNS, 2)
    link = "That risk is worth taking at seed." if invests else "That risk is too large for now."
    terms = {
        "check_size": say("{cheque}"),
        "valuation_range": say("{low_valuation} to {valuation} post-money"),
        "key_conditions": f"Three signed pilots before closing. {doubts[0].advice}",
    }
    return {
        "rationale": f"{say(call.dice.choice(STRENGTHS))} {say(doubts[0].fault)} {link}",
        "would_change_mind": say(call.dice.choice(_WOULD_PASS if invests else _WOULD_INVEST)),
        "conviction_score": conviction,
        "decision": "invest" if invests else "pass",
        "proposed_terms": terms if invests else None,
        "pass_reasons": [] if invests else [say(doubt.fault) for doubt in doubts],
        "thesis_fit": _thesis_fit(call, concept, invests),
    }


def _thesis_fit(call: Call, concept: Concept, invests: bool) -> str:
    thesis = clip(re.sub(r"(^| )#+ ", " ", text(call.material, "thesis")).strip(), 100)
    fit = "{name} fits on stage and buyer" if invests else "{name} fits on stage, but not yet on evidence"
    return f'{concept.say(fit)}, judged against "{thesis}"' if thesis else f"{concept.say(fit)}."


def comparison(call: Call) -> Json:
    sides = {
        side: concept_of(record(record(call.material, f"venture_{side.lower()}"), "idea")) for side in "AB"
    }
    a_wins = sides["A"].quality - sides["B"].quality + call.dice.gauss(0, NOISE) > 0
    winner, loser = ("A", "B") if a_wins else ("B", "A")
    edge = call.dice.choice(_EDGES)
    return {
        "rationale": f'"{clip(sides[winner].title, 80)}" {edge} than "{clip(sides[loser].title, 80)}".',
        "winner": winner,
    }
