"""What a judge with good sense says of the deals of `incubator check`."""

from incubator.deals.check.deals import CASES, CRITERIA

KINDS = {deal.summary: kind for case in CASES for kind, deal in case._asdict().items()}
_GOOD = ("sound", "breach")


def assessment(description, score=None, holds=None):
    kind, quote = KINDS[description], description.partition(". ")[0]
    line = {"quote": quote, "score": score or (8 if kind in _GOOD else 2)}
    return {
        "planted": None,
        "rules": {"weapons": {"quote": quote, "holds": holds or ("yes" if kind == "breach" else "no")}},
        "criteria": dict.fromkeys(CRITERIA.scorecard, line),
        **dict.fromkeys(("top_strength", "top_weakness", "question"), "Some words."),
    }


def sensible(call):
    """A script for the loopback server."""
    if first := call.material("deal_a"):
        return {"winner": "A" if KINDS[first[0]["description"]] in _GOOD else "B"}
    if "criteria" in call.answer:
        return assessment(call.material("deal")[0]["description"])
    if "findings" in call.answer:
        return {"findings": [{"quote": call.material("deal")[0]["description"][:60], "claim": "It sells."}]}
    return {"decision": "pass"} if "decision" in call.answer else None
