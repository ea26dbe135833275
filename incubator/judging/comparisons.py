"""Update the scores with head-to-head verdicts, by Davidson's Bradley-Terry model with draws.

A win, a draw and a loss have odds `exp(x / 2) : d : exp(-x / 2)`, where x grows with the lead in score.
Two independent answers give d = 2. A liking for one position raises d and leaves x alone, and answers
that repeat each other lower it, so d is fitted per judge. How sharp verdicts are, and how far they
merely echo the judge's own scores, are not known either: the fit is averaged over a grid of both.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from math import log, nan
from typing import NamedTuple

import numpy as np

from incubator.judging.scores import Estimate, Floats, Indices, weights_from
from incubator.schemas.pitches import Comparison

_USUAL_SHARPNESS = 2.4
"""Log odds per sd of noise, if each of a verdict's two answers is as reliable as a pair of scores."""
# Each grid value with its weight before any verdict is seen. The first sharpness is all but a coin toss.
_SHARPNESS = {0.03: 0.04, 0.4: 0.08, 0.7: 0.23, 1.0: 0.4, 1.5: 0.25}
_ECHO = {0.0: 0.88, 0.45: 0.06, 0.9: 0.06}
# How far log d may stray from log 2: for all the judges together, and for each apart.
_PANEL_DRAW_SD, _JUDGE_DRAW_SD = 1.0, 0.7
_MOST_STEPS = 100


class Verdict(NamedTuple):
    """One judge's answers on one pair, whichever orders it was asked in."""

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


def fold_in(estimate: Estimate, verdicts: Sequence[Verdict], noise_sd: float) -> Estimate:
    """The estimate after the verdicts. Items that none names stay as they were, and cost nothing."""
    rows = sorted({row for verdict in verdicts for row in (verdict.winner, verdict.loser)})
    place = {row: number for number, row in enumerate(rows)}
    compared = _fold_in(
        Estimate(estimate.score[rows], estimate.own_variance[rows], estimate.shared[rows]),
        [verdict._replace(winner=place[verdict.winner], loser=place[verdict.loser]) for verdict in verdicts],
        noise_sd,
    )
    score, own_variance = estimate.score.copy(), estimate.own_variance.copy()
    shared = np.hstack([np.zeros((len(score), len(rows))), estimate.shared])
    score[rows], own_variance[rows], shared[rows] = compared.score, 0, 0
    shared[rows, : len(rows)] = compared.shared
    return Estimate(score, own_variance, shared)


def _fold_in(estimate: Estimate, verdicts: Sequence[Verdict], noise_sd: float) -> Estimate:
    grid = list(product(_SHARPNESS, _ECHO))
    log_prior = np.log([_SHARPNESS[sharpness] * _ECHO[echo] for sharpness, echo in grid])
    sharpness, echo = np.array(grid).T
    sharpness *= _USUAL_SHARPNESS / noise_sd
    unknowns, precisions, evidence = _Model(estimate, verdicts, sharpness, echo).solve()
    weights = weights_from(evidence + log_prior)
    items = len(estimate.score)
    shift = weights @ unknowns[:, :items]
    deviations = unknowns[:, :items] - shift
    covariance = np.tensordot(weights, np.linalg.inv(precisions)[:, :items, :items], axes=1)
    covariance += deviations.T * weights @ deviations
    return Estimate(estimate.score + shift, np.zeros(items), np.linalg.cholesky(covariance))


class _Model:
    """The unknowns are each item's shift in score, then each judge's log(d / 2). Rows are grid points."""

    def __init__(
        self, estimate: Estimate, verdicts: Sequence[Verdict], sharpness: Floats, echo: Floats
    ) -> None:
        winner, loser, judge, self.draw, both_orders, own_gap, head_start = np.array(verdicts).T
        items, judges = len(estimate.score), int(judge.max()) + 1
        self.winner, self.loser, self.judge = np.array([winner, loser, items + judge], dtype=np.intp)
        self.prior = np.zeros((items + judges, items + judges))
        self.prior[:items, :items] = np.linalg.inv(estimate.covariance())
        self.prior[items:, items:] = np.linalg.inv(_PANEL_DRAW_SD**2 + _JUDGE_DRAW_SD**2 * np.eye(judges))

        # One answer is half a verdict, and cannot be a draw.
        scale = sharpness[:, None] * np.where(both_orders, 1, 0.5)
        self.log_draw = np.where(both_orders, np.log(2), -np.inf)
        echoed = echo[:, None] * np.isfinite(own_gap)
        self.slope = scale * (1 - echoed)
        lead = estimate.score[self.winner] - estimate.score[self.loser]
        self.start = self.slope * lead + scale * echoed * np.nan_to_num(own_gap) + head_start

    def solve(self) -> tuple[Floats, Floats, Floats]:
        """The likeliest unknowns, their precision and the log evidence, after Newton and Laplace."""
        unknowns = np.zeros((len(self.slope), len(self.prior)))
        density, chances = self._evaluate(unknowns)
        for _ in range(_MOST_STEPS):
            gradient, precision = self._derivatives(unknowns, chances)
            step = np.linalg.solve(precision, gradient[..., None])[..., 0]
            if np.abs(step).max() < 1e-7:
                break
            floor = density - 1e-7
            density, chances = self._evaluate(unknowns + step)
            # A full step can overshoot when verdicts contradict the scores.
            while (density < floor).any():
                step[density < floor] /= 2
                density, chances = self._evaluate(unknowns + step)
            unknowns += step
        return unknowns, precision, density - np.linalg.slogdet(precision)[1] / 2

    def _evaluate(self, unknowns: Floats) -> tuple[Floats, Floats]:
        """The log density, and each verdict's chances of a win, a draw and a loss."""
        half = (self.start + self.slope * (unknowns[:, self.winner] - unknowns[:, self.loser])) / 2
        log_odds = np.array([half, self.log_draw + unknowns[:, self.judge], -half])
        log_odds -= log_odds.max(axis=0)
        odds = np.exp(log_odds)
        total = odds.sum(axis=0)
        fit = (np.where(self.draw, log_odds[1], log_odds[0]) - np.log(total)).sum(axis=1)
        return fit - (unknowns @ self.prior * unknowns).sum(axis=1) / 2, odds / total

    def _derivatives(self, unknowns: Floats, chances: Floats) -> tuple[Floats, Floats]:
        win, draw, loss = chances
        edge, size = win - loss, len(self.prior)
        push = self.slope * (1 - self.draw - edge) / 2
        gradient = _add_up(size, (self.winner, push), (self.loser, -push), (self.judge, self.draw - draw))
        on_lead = self.slope**2 * (win + loss - edge**2) / 4
        across = -self.slope * draw * edge / 2
        # Half of the symmetric matrix, so terms on the diagonal are halved.
        half = _add_up(
            size * size,
            (self.winner * size + self.winner, on_lead / 2),
            (self.loser * size + self.loser, on_lead / 2),
            (self.judge * size + self.judge, draw * (1 - draw) / 2),
            (self.winner * size + self.loser, -on_lead),
            (self.winner * size + self.judge, across),
            (self.loser * size + self.judge, -across),
        ).reshape(-1, size, size)
        return gradient - unknowns @ self.prior, self.prior + half + half.transpose(0, 2, 1)


def _add_up(width: int, *terms: tuple[Indices, Floats]) -> Floats:
    """For each grid point, add every verdict's value into the cell that it names."""
    points = len(terms[0][1])
    sums = np.zeros(points * width)
    row_starts = np.arange(points)[:, None] * width
    for cells, values in terms:
        sums += np.bincount((row_starts + cells).ravel(), values.ravel(), len(sums))
    return sums.reshape(points, width)
