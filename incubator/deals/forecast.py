"""How many calls a screen has still to make, for `--estimate-cost`."""

from collections.abc import Iterator
from itertools import cycle, islice
from math import ceil

from incubator.deals.answers import Answers
from incubator.deals.funnel import MOST_LOOKS, Funnel, contenders_for
from incubator.deals.state import ScreenState
from incubator.money.estimate import CHARACTERS_PER_TOKEN, Planned, context_tokens
from incubator.schemas.evidence import QUERIES_PER_DEAL, WEB_SEARCH
from incubator.schemas.run import StepName
from incubator.schemas.steps import DILIGENCE, SCREEN, SEARCH

_FORESEEN = ("assessment", "deal_comparison", "diligence", "deal_decision", "memo")
# Generous shares of a list that get every look. A fixed cut can fall where the deals are thickest.
_NEAR_THE_PLACES, _NEAR_A_FIXED_CUT = 0.25, 0.7
_PAIRS_FOR_ONE = 14
"""A generous mean of the pairs that a contender is in."""
_UNSETTLED_BY_ONE = 3
"""How many deals' places one new deal may put in doubt."""


def planned_calls(state: ScreenState, *, high: bool) -> Iterator[Planned]:
    """The calls to come, shared evenly among the judges, each about a deal of the mean length."""
    settings, funnel = state.settings, state.funnel
    counts = {step: ends[high] for step, ends in calls_to_come(funnel, state.answers).items()}
    characters = [len(str(state.deals[deal].model_dump(include={"material"}))) for deal in funnel.readable]
    deal = sum(characters) // max(len(characters), 1) // CHARACTERS_PER_TOKEN
    criteria = len(funnel.criteria.model_dump_json()) // CHARACTERS_PER_TOKEN
    quoted = {
        "assessment": deal,
        "deal_comparison": 2 * deal,
        "diligence": deal + context_tokens(settings),
        "deal_decision": deal + DILIGENCE.tokens * _readings(funnel),
        "memo": deal + context_tokens(settings),
    }
    for name, count in counts.items():
        judges = funnel.advisors if SCREEN[name].role == "advisors" else funnel.investors
        yield from ((judge, SCREEN[name], criteria + quoted[name]) for judge in islice(cycle(judges), count))
    if settings.search:
        finalists = ceil(counts["diligence"] / _readings(funnel))
        yield from [(WEB_SEARCH, SEARCH, 0)] * QUERIES_PER_DEAL * finalists


def calls_to_come(funnel: Funnel, answers: Answers) -> dict[StepName, tuple[int, int]]:
    """The low and the high number for each step, given the opinions in `answers` that are reused.

    How many deals are close calls is not known beforehand, so the high number is generous and no limit.
    """
    looks, deals = len(funnel.more_looks(answers)), len(funnel.readable)
    pairs = 0 if looks else len(funnel.pairs(answers))
    if not looks and not pairs:
        left = [0, 0, *(len(step(answers)) for step in (funnel.diligence, funnel.decisions, funnel.memos))]
        return {step: (count, count) for step, count in zip(_FORESEEN, left, strict=True)}

    unsettled = min(deals, _UNSETTLED_BY_ONE * (looks + pairs))
    share = _NEAR_THE_PLACES if funnel.places else _NEAR_A_FIXED_CUT
    close = min(unsettled, contenders_for(funnel.places) + ceil(share * looks)) if looks else 0
    further = min(MOST_LOOKS, len(funnel.advisors)) - 1
    to_confirm = looks if funnel.criteria.rules else 0
    most_looks = looks + min(further * deals, further * close + to_confirm)

    compared = min(unsettled, contenders_for(funnel.places)) if 0 < funnel.places < deals else 0
    most_pairs = compared * min(_PAIRS_FOR_ONE, (deals - 1) * len(funnel.investors))

    wanted = sum(mark.verdict == "meet" for mark in funnel.marks.values())
    finalists = min(deals, funnel.places + wanted) if funnel.places else 0
    # Rules may exclude every deal, and earlier finalists may all keep their places.
    surely = 0 if answers.all or funnel.criteria.rules else min(deals, funnel.places)
    advisors, investors = _readings(funnel), len(funnel.investors[: funnel.panel_size])
    ranges = (
        (looks, most_looks),
        (pairs, max(pairs, most_pairs)),
        (surely * advisors, finalists * advisors),
        (surely * investors, finalists * investors),
        (surely, finalists),
    )
    return dict(zip(_FORESEEN, ranges, strict=True))


def _readings(funnel: Funnel) -> int:
    """The diligence calls on one finalist."""
    return max(len(funnel.advisors[: funnel.panel_size]), len(funnel.advisor_roles))
