"""What each prompt of a screen is filled with: `render("assessment", mandate, **for_assessment(...))`."""

from collections.abc import Sequence

from incubator.schemas.deals import Criteria, Deal, Diligence, Ruling
from incubator.schemas.ideas import Detail, by_address

Values = dict[str, object]


def for_assessment(deal: Deal, criteria: Criteria) -> Values:
    # A judge is not told which answer rules a deal out, nor what a criterion weighs: code applies both.
    asks = {name: line.ask for name, line in criteria.scorecard.items()}
    return {"rules": criteria.rules, "criteria": asks} | _deal(deal)


def for_comparison(first: Deal, second: Deal, criteria: Criteria) -> Values:
    return _weighed(criteria) | _deal(first, "_a") | _deal(second, "_b")


def for_diligence(
    deal: Deal,
    criteria: Criteria,
    role: str,
    rulings: Sequence[Ruling] = (),
    companies: Sequence[object] = (),
    evidence: Sequence[Detail] = (),
) -> Values:
    open_rules = {ruling.rule: criteria.rules[ruling.rule] for ruling in rulings if ruling.is_open}
    rest = {"role": role, "open_rules": open_rules, "companies": companies, "evidence": by_address(evidence)}
    return _weighed(criteria) | _deal(deal) | rest


def for_decision(
    deal: Deal, criteria: Criteria, diligence: Sequence[Diligence], companies: Sequence[object] = ()
) -> Values:
    unsigned = [
        report.model_dump(mode="json", exclude={"deal_id", "reviewer_provider"}, exclude_none=True)
        for report in sorted(diligence, key=lambda report: (report.advisor_role, report.reviewer_provider))
    ]
    return _weighed(criteria) | _deal(deal) | {"diligence": unsigned, "companies": companies}


def _weighed(criteria: Criteria) -> Values:
    return {"criteria": {name: line.model_dump() for name, line in criteria.scorecard.items()}}


def _deal(deal: Deal, side: str = "") -> Values:
    return {f"deal{side}": by_address(deal.material), f"fund_note{side}": deal.fund_note}
