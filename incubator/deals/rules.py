"""Applies the fund's must-haves and exclusions to what a deal's judges quoted."""

from collections.abc import Sequence
from typing import Literal

from incubator.schemas.deals import Assessment, Criteria, Ruling


def rulings(assessments: Sequence[Assessment], criteria: Criteria) -> list[Ruling]:
    """A rule fails when two judges quote against the deal and fewer quote for it.

    When judges split, or only one of several finds the words, the rule is unknown and the deal stays in.
    Where only one judge has read the deal, as with one provider, that judge's quote decides.
    """
    judged = sorted(assessments, key=lambda one: one.reviewer_provider)
    must = [_ruling(rule, "must", judged) for rule in criteria.must]
    return must + [_ruling(rule, "exclude", judged) for rule in criteria.exclude]


def is_excluded(found: Sequence[Ruling]) -> bool:
    return any(ruling.status == "failed" for ruling in found)


def needs_confirming(found: Sequence[Ruling]) -> bool:
    """A judge would rule the deal out, and no two agree either way."""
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
    )
