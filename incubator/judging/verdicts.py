"""Read comparisons as verdicts: one per judge and pair, whichever orders it was asked in."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log, nan
from typing import NamedTuple

from incubator.judging.estimate import Floats
from incubator.schemas.pitches import Comparison


class Verdict(NamedTuple):
    winner: int
    loser: int
    judge: int
    draw: bool
    """The pick changed with the order, so `winner` and `loser` are merely the two sides."""
    both_orders: bool
    own_gap: float
    """The winner's lead in this judge's own scores. NaN unless it scored both."""
    head_start: float
    """With one order missing, the log odds that the winner owed to its position."""


def winner_and_loser(comparison: Comparison) -> tuple[str, str]:
    shown = (comparison.idea_a, comparison.idea_b)
    return shown if comparison.winner == "A" else shown[::-1]


def read_verdicts(
    comparisons: Sequence[Comparison], rows: Mapping[str, int], columns: Mapping[str, int], scores: Floats
) -> list[Verdict]:
    """`rows` and `columns` place ideas and judges in `scores`. A judge may compare without having scored."""
    answers = sorted({(c.investor_provider, *winner_and_loser(c), c.winner == "A") for c in comparisons})
    picks = Counter((judge, shown_first) for judge, _, _, shown_first in answers)
    by_pair = defaultdict(list)
    for judge, winner, loser, shown_first in answers:
        by_pair[judge, min(winner, loser), max(winner, loser)].append(
            (rows[winner], rows[loser], shown_first)
        )

    numbers: dict[str, int] = {}
    verdicts = []
    for (judge, _, _), ((one, other, shown_first), *rest) in by_pair.items():
        column = columns.get(judge)
        habit = (picks[judge, shown_first] + 1) / (picks[judge, not shown_first] + 1)
        verdicts.append(
            Verdict(
                winner=one,
                loser=other,
                judge=numbers.setdefault(judge, len(numbers)),
                draw=any(answer[0] != one for answer in rest),
                both_orders=bool(rest),
                own_gap=nan if column is None else scores[one, column] - scores[other, column],
                head_start=0 if rest else log(habit),
            )
        )
    return verdicts
