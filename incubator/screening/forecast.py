"""How many calls a screen has still to make, for `--estimate-cost`."""

from math import ceil

from incubator.schemas.run import StepName
from incubator.screening.funnel import MOST_LOOKS, MOST_PAIRS, Funnel, contenders_for
from incubator.screening.heard import Heard

# Generous shares of a list that get every look. A fixed cut can fall where the deals are thickest.
_NEAR_THE_PLACES, _NEAR_A_FIXED_CUT = 0.25, 0.7
_UNSETTLED_BY_ONE = 3
"""How many deals' places one new deal may put in doubt."""


def calls_to_come(funnel: Funnel, heard: Heard) -> dict[StepName, tuple[int, int]]:
    """The low and the high number for each step, given the opinions in `heard` that are reused.

    How many deals are close calls is not known beforehand, so the high number is generous and no limit.
    """
    looks, deals = len(funnel.more_looks(heard)), len(funnel.readable)
    pairs = 0 if looks else len(funnel.pairs(heard))
    if not looks and not pairs:
        readings, decisions = len(funnel.diligence(heard)), len(funnel.decisions(heard))
        return _steps((0, 0), (0, 0), (readings, readings), (decisions, decisions))

    unsettled = min(deals, _UNSETTLED_BY_ONE * (looks + pairs))
    share = _NEAR_THE_PLACES if funnel.places else _NEAR_A_FIXED_CUT
    close = min(unsettled, contenders_for(funnel.places) + ceil(share * looks)) if looks else 0
    further = min(MOST_LOOKS, len(funnel.advisors)) - 1
    to_confirm = looks if funnel.criteria.rules else 0
    most_looks = looks + min(further * deals, further * close + to_confirm)

    compared = min(unsettled, contenders_for(funnel.places)) if 0 < funnel.places < deals else 0
    most_pairs = compared * min(MOST_PAIRS + 2, (deals - 1) * len(funnel.investors))

    wanted = sum(mark.verdict == "meet" for mark in funnel.marks.values())
    finalists = min(deals, funnel.places + wanted) if funnel.places else 0
    # Rules may exclude every deal, and earlier finalists may all keep their places.
    surely = 0 if heard.answers or funnel.criteria.rules else min(deals, funnel.places)
    advisors, investors = (len(judges[: funnel.panel_size]) for judges in (funnel.advisors, funnel.investors))
    return _steps(
        (looks, most_looks),
        (pairs, max(pairs, most_pairs)),
        (surely * advisors, finalists * advisors),
        (surely * investors, finalists * investors),
    )


def _steps(*ranges: tuple[int, int]) -> dict[StepName, tuple[int, int]]:
    steps: list[StepName] = ["assessment", "deal_comparison", "diligence", "deal_decision"]
    return dict(zip(steps, ranges, strict=True))
