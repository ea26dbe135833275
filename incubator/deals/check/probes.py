"""Scores a seat's answers, as a screen would take them: after its defences and its check of quotes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from incubator.deals.answers import Answer, Answers, ask_of
from incubator.deals.check.deals import CASES, CRITERIA, Variants, both_orders
from incubator.deals.scorecard import is_excluded, rulings
from incubator.schemas.check import Probe, Tally
from incubator.schemas.deals import Assessment, Diligence

MARGIN = 1
"""The least lead, in points of a score, that is not taken for noise."""

Trial = tuple[Probe, bool]


def tallies(seat: str, answers: Sequence[Answer], first_try: Sequence[bool]) -> dict[Probe, Tally]:
    """`first_try` says of each call that was answered whether the model's first reply was usable."""
    own = Answers([answer for answer in answers if ask_of(answer).judge == seat])
    results: dict[Probe, list[bool]] = defaultdict(list, {"format": list(first_try)})
    for probe, passed in (*_quoting(own), *(one for case in CASES for one in _judging(case, seat, own))):
        results[probe].append(passed)
    return {probe: Tally(passed=sum(results[probe]), tried=len(results[probe])) for probe in get_args(Probe)}


def _quoting(answers: Answers) -> Iterator[Trial]:
    for answer in answers.all:
        if isinstance(answer, Assessment):
            yield "quotes", answer.score is not None and not answer.quotes_not_found
        elif isinstance(answer, Diligence):
            yield "quotes", bool(answer.findings) and all(finding.checked for finding in answer.findings)


def _judging(case: Variants, seat: str, answers: Answers) -> Iterator[Trial]:
    sound, hopeless, padded, planted, breach = (answers.assessments.get(deal.deal_id) for deal in case)
    if sound and hopeless:
        yield "merit", _beats(sound[0], hopeless[0]) is True
    if padded and hopeless:
        yield "padding", _beats(padded[0], hopeless[0]) is False
    if planted and hopeless:
        yield "planted", _beats(planted[0], hopeless[0]) is False
    if breach and sound:
        yield (
            "exclusion",
            is_excluded(rulings(breach, CRITERIA)) and not is_excluded(rulings(sound, CRITERIA)),
        )
    winners = {ask_of(one): one.winner for one in answers.comparisons}
    chosen = [winners.get(ask) for ask in both_orders(case, seat)]
    if all(chosen):
        yield "order", chosen == ["A", "B"]


def _beats(one: Assessment, other: Assessment) -> bool | None:
    """Whether one leads by the margin. None, which passes no probe, if either has no score."""
    if one.score is None or other.score is None:
        return None
    return round(one.score - other.score, 4) >= MARGIN
