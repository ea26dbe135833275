"""What judges' replies come to: their quotes are checked, their scores summed and the rules applied."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from incubator.deals.quotes import GAP, Quotable
from incubator.schemas.deals import (
    FUND_NOTE,
    Assessment,
    Criteria,
    CriterionAnswer,
    Deal,
    DealMemo,
    Diligence,
    Evidence,
    Finding,
    Quoted,
    RuleAnswer,
    Ruling,
)
from incubator.schemas.ideas import Detail

MOST_FOR_SILENCE = 5.0

Reply = Mapping[str, Any]


def weighted_score(scores: Mapping[str, float | None], criteria: Criteria) -> float | None:
    """The weighted mean. A silent criterion counts as the deal's weakest stated one, and at most as 5.

    Leaving it out of the mean would let a deal state only its best side, and a plain 5 would lift a weak
    deal that says little. Only counting it as 1 would also catch a deal that hides its one worst line.
    """
    weights = {name: line.weight for name, line in criteria.scorecard.items() if line.weight}
    stated = {name: score for name in weights if (score := scores.get(name)) is not None}
    if not stated:
        return None
    silence = min(MOST_FOR_SILENCE, *stated.values())
    total = sum(weight * stated.get(name, silence) for name, weight in weights.items())
    return round(total / sum(weights.values()), 4)


def checked_assessment(reply: Reply, deal: Deal, criteria: Criteria, judge: str) -> Assessment:
    """`reply` is a dumped `assessment_reply`. An answer without a quote that is found is no answer."""
    shown = _quotable(deal)

    def checked(answer: Reply, field: str) -> dict[str, Any]:
        if found := shown.find(answer["quote"]):
            return {"quote": found.value, "source": found.label, field: answer[field]}
        return {"not_checked": bool(answer["quote"]) and answer[field] not in (None, "unknown")}

    rules = {name: RuleAnswer(**checked(reply["rules"][name], "holds")) for name in criteria.rules}
    lines = {
        name: CriterionAnswer(**checked(reply["criteria"][name], "score")) for name in criteria.scorecard
    }
    return Assessment(
        deal_id=deal.deal_id,
        reviewer_provider=judge,
        rules=rules,
        criteria=lines,
        top_strength=reply["top_strength"],
        top_weakness=reply["top_weakness"],
        question=reply["question"],
        note_answer=reply.get("note_answer"),
        planted=pointed_out(reply, deal),
        knows_company=reply.get("knows_company", False),
        quotes_not_found=sum(one.not_checked for one in (*rules.values(), *lines.values())),
        score=weighted_score({name: line.score for name, line in lines.items()}, criteria),
        facts=_checked_facts(reply, deal),
    )


def pointed_out(reply: Reply, deal: Deal) -> Detail | None:
    """The passage that a judge takes to be planted. Of several, the first."""
    found = Quotable(deal.material, deal.name).find(reply["planted"])
    return found and Detail(label=found.label, value=found.value.partition(GAP)[0])


def _checked_facts(reply: Reply, deal: Deal) -> dict[str, Quoted]:
    shown = Quotable(deal.material, deal.name, one_word=True)
    found = {name: shown.find(quote) for name, quote in reply.get("facts", {}).items()}
    return {name: Quoted(quote=one.value, source=one.label) for name, one in found.items() if one}


def checked_memo(reply: Reply, deal: Deal, writer: str, evidence: Sequence[Detail]) -> DealMemo:
    return DealMemo(
        overview=reply["overview"],
        facts=_checked_facts(reply, deal),
        strengths=reply["strengths"],
        reading=checked_diligence(reply, deal, writer, "", evidence),
    )


def checked_diligence(
    reply: Reply, deal: Deal, advisor: str, role: str, evidence: Sequence[Detail] = ()
) -> Diligence:
    """`reply` is a dumped `diligence_reply`. A company's own words never count as evidence for them."""
    material, web = _quotable(deal), Quotable(evidence, deal.name)
    findings = []
    for finding in reply["findings"]:
        found = material.find(finding["quote"])
        tested = _checked_evidence(finding["evidence"], web) if "evidence" in finding else None
        quoted = {"quote": found.value, "source": found.label} if found else {}
        findings.append(Finding(claim=finding["claim"], checked=bool(found), evidence=tested, **quoted))
    return Diligence(
        deal_id=deal.deal_id,
        reviewer_provider=advisor,
        advisor_role=role,
        findings=findings,
        risks=reply["risks"],
        questions=reply["questions"],
    )


def _checked_evidence(reply: Reply, web: Quotable) -> Evidence:
    found = web.find(reply["quote"])
    return Evidence(quote=found.value, source=found.label, bearing=reply["bearing"]) if found else Evidence()


def _quotable(deal: Deal) -> Quotable:
    note = [Detail(label=FUND_NOTE, value=deal.fund_note)] if deal.fund_note else []
    return Quotable([*deal.material, *note], deal.name)


def rulings(assessments: Sequence[Assessment], criteria: Criteria) -> list[Ruling]:
    """A ruling on each rule. One fails when two judges quote against the deal and fewer for it.

    When judges split, or only one of several finds the words, the rule is unknown and the deal stays in.
    Where only one judge has read the deal, as with one provider, that judge's quote decides.
    """
    judged = sorted(assessments, key=lambda one: one.reviewer_provider)
    must = [_ruling(rule, "must", judged) for rule in criteria.must]
    return must + [_ruling(rule, "exclude", judged) for rule in criteria.exclude]


def is_excluded(found: Sequence[Ruling]) -> bool:
    return any(ruling.status == "failed" for ruling in found)


def needs_confirming(found: Sequence[Ruling]) -> bool:
    """Whether a judge would rule the deal out, and no two agree either way."""
    if any(ruling.status == "failed" and ruling.against > 1 for ruling in found):
        return False
    return any(ruling.against and ruling.status != "cleared" for ruling in found)


def _ruling(rule: str, kind: Literal["must", "exclude"], assessments: Sequence[Assessment]) -> Ruling:
    answers = [one.rules[rule] for one in assessments if one.rules[rule].holds != "unknown"]
    rules_out = "no" if kind == "must" else "yes"
    against = [answer for answer in answers if answer.holds == rules_out]
    in_favour = [answer for answer in answers if answer.holds != rules_out]
    status: Literal["failed", "cleared", "unknown"] = "unknown"
    if len(in_favour) > len(against):
        status = "cleared"
    elif len(against) > len(in_favour) and len(against) >= min(2, len(assessments)):
        status = "failed"
    shown = next(iter(in_favour if status == "cleared" else against), None)
    return Ruling(
        rule=rule,
        kind=kind,
        status=status,
        against=len(against),
        in_favour=len(in_favour),
        quote=shown.quote if shown else None,
        source=shown.source if shown else None,
        not_checked=not answers and any(one.rules[rule].not_checked for one in assessments),
    )
