"""Update the scores with head-to-head verdicts, by a Bradley-Terry model.

A judge's two answers on one pair are one verdict, and only if they name the same winner. Given that
they do, a liking for the first position cancels out of the odds, and so does any tendency of the two
answers to repeat each other. How sharp verdicts are, and how far they merely echo the judge's own
scores, are not known: the fit is averaged over a grid of both.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from incubator.ranking.estimate import Estimate, Floats, weights_from
from incubator.schemas.pitches import Comparison

_USUAL_SHARPNESS = 1.7
"""Log odds per sd of noise: between one fresh look at both ventures (1.2) and two (2.4)."""
_SHARPNESS_STEPS = np.linspace(-3, 2, 9)
_ECHO = np.array([0.0, 0.4, 0.8])
_ECHO_PRIOR = np.array([0.5, 0.3, 0.2])
_MOST_STEPS = 100


class Verdict(NamedTuple):
    winner: int
    loser: int
    own_gap: float
    """The winner's lead in this judge's own scores. NaN unless it scored both."""
    strength: float = 1.0
    head_start: float = 0.0
    """Log odds that the winner owed to its position."""


def winner_and_loser(comparison: Comparison) -> tuple[str, str]:
    shown = (comparison.idea_a, comparison.idea_b)
    return shown if comparison.winner == "A" else shown[::-1]


def read_verdicts(
    comparisons: Sequence[Comparison], items: Mapping[str, int], judges: Mapping[str, int], scores: Floats
) -> tuple[list[Verdict], int]:
    """The verdicts, and how many more were void because the winner changed with the order."""
    answers = {(c.investor_provider, c.idea_a, c.idea_b, c.winner) for c in comparisons}
    picks = Counter((judge, winner) for judge, _, _, winner in answers)
    bouts: defaultdict[tuple[str, str, str], list[tuple[str, str, str]]] = defaultdict(list)
    for judge, a, b, position in sorted(answers):
        bouts[judge, min(a, b), max(a, b)].append((a, b, "A") if position == "A" else (b, a, "B"))

    verdicts = []
    for (judge, _, _), ((winner, loser, position), *others) in bouts.items():
        if any(other[0] != winner for other in others):
            continue
        own = scores[:, judges[judge]] if judge in judges else None
        own_gap = np.nan if own is None else own[items[winner]] - own[items[loser]]
        if others:
            verdicts.append(Verdict(items[winner], items[loser], own_gap))
        else:
            # The other order is missing, so allow for position by this judge's record.
            habit = (picks[judge, position] + 1) / (picks[judge, "B" if position == "A" else "A"] + 1)
            verdicts.append(Verdict(items[winner], items[loser], own_gap, 0.5, log(habit)))
    return verdicts, len(bouts) - len(verdicts)


def fold_in(estimate: Estimate, verdicts: Sequence[Verdict], noise_sd: float) -> Estimate:
    steps, echo = (axis.ravel() for axis in np.meshgrid(_SHARPNESS_STEPS, _ECHO))
    log_prior = np.repeat(np.log(_ECHO_PRIOR), len(_SHARPNESS_STEPS)) - steps**2 / 2
    model = _Model(estimate, verdicts, _USUAL_SHARPNESS / noise_sd * np.exp(steps), echo)
    shifts, precisions, evidence = model.solve()
    weights = weights_from(evidence + log_prior)
    shift = weights @ shifts
    covariance = np.tensordot(weights, np.linalg.inv(precisions), axes=1)
    covariance += (shifts - shift).T * weights @ (shifts - shift)
    return Estimate(estimate.score + shift, np.zeros(len(shift)), np.linalg.cholesky(covariance))


class _Model:
    """Every array's first axis is the grid. The unknowns are shifts from the scores' estimate."""

    def __init__(
        self, estimate: Estimate, verdicts: Sequence[Verdict], sharpness: Floats, echo: Floats
    ) -> None:
        winner, loser, own_gap, strength, head_start = np.array(verdicts).T
        self.winner, self.loser = winner.astype(np.intp), loser.astype(np.intp)
        self.prior = np.linalg.inv(estimate.covariance())
        scale = sharpness[:, None] * strength
        echoed = echo[:, None] * np.isfinite(own_gap)
        self.slope = scale * (1 - echoed)
        lead = estimate.score[self.winner] - estimate.score[self.loser]
        self.start = self.slope * lead + scale * echoed * np.nan_to_num(own_gap) + head_start

    def solve(self) -> tuple[Floats, Floats, Floats]:
        """The likeliest shifts, their precision and the log evidence, by Newton's and Laplace's methods."""
        shifts = np.zeros((len(self.slope), len(self.prior)))
        fit = self._log_density(shifts)
        for _ in range(_MOST_STEPS):
            gradient, precision = self._derivatives(shifts)
            step = np.linalg.solve(precision, gradient[..., None])[..., 0]
            if np.abs(step).max() < 1e-9:
                break
            # A full step can overshoot when verdicts contradict the scores.
            while (worse := (tried := self._log_density(shifts + step)) < fit - 1e-7).any():
                step[worse] /= 2
            shifts, fit = shifts + step, tried
        return shifts, precision, fit - np.linalg.slogdet(precision)[1] / 2

    def _log_odds(self, shifts: Floats) -> Floats:
        log_odds: Floats = self.start + self.slope * (shifts[:, self.winner] - shifts[:, self.loser])
        return log_odds

    def _log_density(self, shifts: Floats) -> Floats:
        surprise: Floats = np.logaddexp(0, -self._log_odds(shifts)).sum(axis=1)
        surprise += (shifts @ self.prior * shifts).sum(axis=1) / 2
        return -surprise

    def _derivatives(self, shifts: Floats) -> tuple[Floats, Floats]:
        points, size = shifts.shape
        upset = (1 - np.tanh(self._log_odds(shifts) / 2)) / 2
        cells = ((np.arange(points)[:, None] * size + self.winner) * size + self.loser).ravel()

        def by_pair(values: Floats) -> Floats:
            sums = np.bincount(cells, values.ravel(), points * size * size)
            return np.asarray(sums, dtype=float).reshape(points, size, size)

        push = by_pair(self.slope * upset)
        links = by_pair(self.slope**2 * upset * (1 - upset))
        links = links + links.transpose(0, 2, 1)
        precision = self.prior - links + links.sum(axis=2)[..., None] * np.eye(size)
        return push.sum(axis=2) - push.sum(axis=1) - shifts @ self.prior, precision
