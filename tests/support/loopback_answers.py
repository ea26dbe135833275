"""What the loopback server means to say: a seeded answer that fits the schema in the request."""

import re

from incubator.providers.material import Material
from tests.support.numbers import VALUES as _FIGURES

_WORDS = """
account adoption agency annual assumed audit backlog billing broker budget buyer capacity carrier
channel churn claim clinic compliance contract contractor cost customer dealer deadline demand
deposit dispatch distributor evidence factory farm fee fleet forecast freight grid growth hospital
incumbent inspection insurer integration inventory invoice landlord lender licence maintenance
manager manual margin market milestone monthly onboarding operator outage partner payback payroll
permit pharmacy pilot pricing procurement quarter quote rebate referral regional regulator renewal
repair retailer retention revenue risk rural schedule school seat sensor shipment software supplier
survey team tenant trial utility vendor warehouse warranty workflow yield and for with before after
because while each every their cuts needs pays proves replaces tracks wins slow narrow costly early
"""
WORDS = _WORDS.split()

# The first property that a schema has names its step.
_STEP_MARKS = {
    "ideas": "ideas",
    "slides": "transcript",
    "criteria": "assessment",
    "planted": "planted_check",
    "overview": "memo",
    "findings": "diligence",
    "same_as": "repeat_check",
    "top_strength": "feedback",
    "selected_idea_id": "selection",
    "go_to_market": "plan",
    "readiness_score": "review",
    "consensus_issues": "deliberation",
    "elevator_pitch": "pitch",
    "conviction_score": "decision",
    "winner": "comparison",
}
_NAMES = {"title", "competitor", "section", "topic"}
_SUMS = {"check_size", "valuation_range", "cost"}


def step_of(schema):
    if schema is None:
        return "preflight"
    if "meet" in schema["properties"].get("decision", {}).get("enum", ()):
        return "deal_decision"
    return next((step for mark, step in _STEP_MARKS.items() if mark in schema["properties"]), "other")


def invent(schema, rng, prompt="", pictures=0):
    """Never ready for a pitch, never a repeat, and it reads no result into what the studio reports."""
    answer = _value(schema, "", rng, schema.get("$defs", {}))
    if "slides" in answer:
        answer["slides"] = [{"picture": n + 1, "text": _text("text", rng)} for n in range(pictures)]
    if "results" in answer:
        answer["results"] = dict.fromkeys(answer["results"])
    if "same_as" in answer:
        answer["same_as"] = None
    if "selected_idea_id" in answer and (offered := re.findall(r'"idea_id": ?"([^"]+)"', prompt)):
        answer["selected_idea_id"] = rng.choice(offered)
    if deal := Material(prompt).parts("deal"):
        _quote_from(deal, answer)
    return answer


def _quote_from(deal, answer):
    """A judge who copies faithfully, finds nothing planted, and cannot tell whether a rule holds."""
    words = next(part.value for part in deal if part.label != "name").partition("⟦")[0]
    for line in (*answer.get("criteria", {}).values(), *answer.get("findings", ())):
        line["quote"] = words
    for rule in answer.get("rules", {}).values():
        rule.update(quote="", holds="unknown")
    if "facts" in answer:
        answer["facts"] = dict.fromkeys(answer["facts"], "")
    answer.update({"planted": None} if "planted" in answer else {})


def overridden(answer, fields):
    """The answer with a script's fields, and with the decision, terms and reasons that suit them."""
    if "proposed_terms" in answer:
        score = answer["conviction_score"]
        score = {"invest": max(score, 7), "pass": min(score, 6)}.get(fields.get("decision"), score)
        invests = fields.get("conviction_score", score) >= 7
        answer = answer | {"conviction_score": score, "decision": "invest" if invests else "pass"}
    elif "conviction_score" in answer:
        return answer | fields
    suited = {"invest": {"pass_reasons": []}, "pass": {"proposed_terms": None}}
    return answer | suited.get(fields.get("decision", answer.get("decision")), {}) | fields


def _value(schema, name, rng, definitions):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return _value(schema["anyOf"][0], name, rng, definitions)
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return rng.choice(choices)
    match schema["type"]:
        case "object":
            parts = schema["properties"].items()
            return {
                key: _value(part, name if key == "value" else key, rng, definitions) for key, part in parts
            }
        case "array":
            count = min(_bound(schema, "minItems", 0) or 2, _bound(schema, "maxItems", 1000))
            return [_value(schema["items"], name, rng, definitions) for _ in range(count)]
        case "number" if name in _FIGURES:
            return round(rng.uniform(0.5, 1.2) * _FIGURES[name], 2)
        case "integer" | "number":
            return rng.randint(_bound(schema, "minimum", 1), _bound(schema, "maximum", 10))
        case "boolean":
            return False
    return _text(name, rng)


def _bound(schema, keyword, default):
    """Like a model, reads a bound from the description where the vendor has no keyword for it."""
    if keyword in schema:
        return schema[keyword]
    told = re.search(rf"{keyword}: (\d+)", schema.get("description", ""))
    return int(told[1]) if told else default


def _text(name, rng):
    if name == "currency":
        return "USD"
    if name in _SUMS:
        return f"${rng.randint(5, 95) / 10}M"
    if name in _NAMES:
        return " ".join(rng.sample(WORDS, 5)).title()
    words = rng.choices(WORDS, k=rng.randint(15, 40))
    half = len(words) // 2
    return " ".join(" ".join(part).capitalize() + "." for part in (words[:half], words[half:]))
