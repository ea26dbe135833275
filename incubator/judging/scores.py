"""Fit `score = item + judge + noise`.

Items are draws from one bell curve. Among judges linked by shared work, leniency is left wholly
free, so no judge can move the order by scoring everything higher or lower. Neither the spread of the
items nor the noise is known: the fit is averaged over a grid of both, weighted by how well each
explains the scores. Items are eliminated algebraically, so only judges-by-judges systems are solved.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

UNSEEN_LENIENCY_SD = 1.5
"""How far apart judges are taken to be when no shared work links them."""
_ROUNDING_VARIANCE = 1 / 12
_USUAL_VARIANCE = 2.0
"""The variance of one judge's scores. It is a loose first guess, split evenly between items and noise."""
_PRIOR_SD = 1.5
_GRID_POINTS = 13
_MOST_ZOOMS = 8
_DRAWS = 10_000
_MOST_NUMBERS_DRAWN = 20_000_000
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    """Every item's score: a normal distribution with covariance `diag(own_variance) + shared @ shared.T`.

    Items share errors only through their judges, so this stays small for a field of any size.
    """

    score: Floats
    own_variance: Floats
    shared: Floats

    def sd(self) -> Floats:
        sd: Floats = np.sqrt(self.own_variance + _row_squares(self.shared))
        return sd

    def gap_sd(self, one: Indices, other: Indices) -> Floats:
        apart = self.shared[one]
        apart -= self.shared[other]
        sd: Floats = np.sqrt(self.own_variance[one] + self.own_variance[other] + _row_squares(apart))
        return sd

    def covariance(self) -> Floats:
        return np.diag(self.own_variance) + self.shared @ self.shared.T

    def chance_best(self) -> Floats:
        """The share of seeded draws that each item wins."""
        reach = 4 * self.sd()
        contenders = np.flatnonzero(self.score + reach >= np.max(self.score - reach))
        score, shared = self.score[contenders], self.shared[contenders]
        own_sd = np.sqrt(self.own_variance[contenders])
        draws = max(1, min(_DRAWS, _MOST_NUMBERS_DRAWN // len(contenders)))
        batch = max(1, min(draws, _NUMBERS_AT_ONCE // sum(shared.shape)))
        random = np.random.default_rng(0)
        wins = np.zeros(len(self.score))
        for _ in range(draws // batch):
            drawn = random.standard_normal((batch, shared.shape[1])) @ shared.T + score
            if own_sd.any():
                drawn += random.standard_normal(drawn.shape) * own_sd
            wins += np.bincount(contenders[drawn.argmax(axis=1)], minlength=len(wins))
        return wins / float(wins.sum())


@dataclass(frozen=True)
class ScoreFit:
    estimate: Estimate
    leniency: Floats
    noise_sd: float
    judge_groups: int
    """1 when shared work links every judge to every other."""


def fit_scores(scores: Floats) -> ScoreFit:
    """`scores` is items by judges, NaN where there is no opinion. No row or column is all NaN."""
    model = _Model(scores)
    noise, spread, weights, judge_levels = _weigh_variances(model)
    shrink = noise / spread

    # In place, because this table is grid points by items.
    fits = judge_levels @ model.seen.T
    np.subtract(model.item_sums, fits, out=fits)
    fits /= model.counts + shrink[:, None]
    fits += judge_levels.mean(axis=1, keepdims=True)
    score = weights @ fits

    # Errors are taken at the average variances, plus the grid's own disagreement about the scores.
    mean_noise, mean_shrink = weights @ noise, np.exp(weights @ np.log(shrink))
    precision, _ = model.judge_system(np.array([mean_noise]), np.array([mean_shrink]))
    through_judges = 1 / scores.shape[1] - model.seen / (model.counts + mean_shrink)[:, None]
    through_judges = through_judges @ np.linalg.inv(np.linalg.cholesky(precision[0])).T
    fits -= score
    fits *= np.sqrt(weights)[:, None]
    own_variance = (weights * noise) @ (1 / (model.sizes + shrink[:, None]))
    levels = weights @ judge_levels
    return ScoreFit(
        estimate=Estimate(
            score=score + model.centre,
            own_variance=own_variance[model.size_of_item],
            shared=np.hstack([through_judges, _main_directions(fits)]),
        ),
        leniency=levels - levels.mean(),
        noise_sd=float(np.sqrt(mean_noise)),
        judge_groups=model.judge_groups,
    )


class _Model:
    """The sums that the fit needs, gathered by panel size because items of one size weigh the same."""

    def __init__(self, scores: Floats) -> None:
        self.centre = float(np.nanmean(scores))
        centred = np.nan_to_num(scores - self.centre, copy=False)
        self.seen = np.isfinite(scores).astype(float)
        self.counts, self.item_sums = self.seen.sum(axis=1), centred.sum(axis=1)
        self.loads, self.judge_sums = self.seen.sum(axis=0), centred.sum(axis=0)
        self.squares = float(np.vdot(centred, centred))
        del centred

        self.sizes, self.size_of_item, self.items = np.unique(
            self.counts, return_inverse=True, return_counts=True
        )
        overlaps, shared_sums = [], []
        for size in self.sizes:
            seen = self.seen[self.counts == size]
            overlaps.append(seen.T @ seen)
            shared_sums.append(self.item_sums[self.counts == size] @ seen)
        self.overlaps, self.shared_sums = np.array(overlaps), np.array(shared_sums)
        self.item_squares = np.bincount(self.size_of_item, weights=self.item_sums**2)

        # Judges are in one group if a chain of shared work links them. Each squaring doubles the chains.
        together: NDArray[np.bool_] = np.sum(self.overlaps, axis=0) > 0
        for _ in range(len(together).bit_length()):
            together = together @ together
        self.judge_groups = len(set(together.argmax(axis=1)))
        # Holds each group's average leniency near the panel's. With one group it is zero.
        self.group_prior = (together / together.sum(axis=1) - 1 / len(together)) / UNSEEN_LENIENCY_SD**2

    def judge_system(self, noise: Floats, shrink: Floats) -> tuple[Floats, Floats]:
        """Per grid point, the equations `precision @ levels = target` for the judges' levels."""
        weight = 1 / (self.sizes + shrink[:, None])
        precision = np.diag(self.loads) - np.tensordot(weight, self.overlaps, axes=1)
        target = self.judge_sums - weight @ self.shared_sums
        return precision / noise[:, None, None] + self.group_prior, target / noise[:, None]

    def solve(self, noise: Floats, shrink: Floats) -> tuple[Floats, Floats]:
        """Per grid point, the judges' levels and the log evidence."""
        precision, target = self.judge_system(noise, shrink)
        levels = np.asarray(np.linalg.solve(precision, target[..., None])[..., 0], dtype=float)
        misfit = (self.squares - (1 / (self.sizes + shrink[:, None])) @ self.item_squares) / noise
        misfit -= (levels * target).sum(axis=1)
        volume = self.loads.sum() * np.log(noise) + np.log1p(self.sizes / shrink[:, None]) @ self.items
        return levels, -(misfit + volume + np.linalg.slogdet(precision)[1]) / 2


def _weigh_variances(model: _Model) -> tuple[Floats, Floats, Floats, Floats]:
    """Noise variance, item variance, weight and judges' levels, for each grid point that matters."""
    # Two axes: the log of the total variance, and the log odds of the items' share of it.
    axes = [np.linspace(-4, 4, _GRID_POINTS) * _PRIOR_SD] * 2
    for _ in range(_MOST_ZOOMS):
        log_total, log_odds = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
        total, share = _USUAL_VARIANCE * np.exp(log_total), 1 / (1 + np.exp(-log_odds))
        noise, spread = _ROUNDING_VARIANCE + total * (1 - share), _ROUNDING_VARIANCE + total * share
        levels, evidence = model.solve(noise, noise / spread)
        weights = weights_from(evidence - (log_total**2 + log_odds**2) / (2 * _PRIOR_SD**2))
        table = weights.reshape(_GRID_POINTS, _GRID_POINTS)
        closer = [_zoom(axes[0], table.sum(axis=1)), _zoom(axes[1], table.sum(axis=0))]
        if closer[0] is axes[0] and closer[1] is axes[1]:
            break
        axes = closer
    keep = weights > 1e-5
    return noise[keep], spread[keep], weights[keep] / weights[keep].sum(), levels[keep]


def _zoom(axis: Floats, weights: Floats) -> Floats:
    """Many opinions pin a variance down to less than a grid step, so look closer."""
    if weights.max() < 0.6:
        return axis
    peak, reach = axis[weights.argmax()], 3 * (axis[1] - axis[0])
    return np.linspace(peak - reach, peak + reach, _GRID_POINTS)


def _main_directions(deviations: Floats) -> Floats:
    """A few columns with nearly the covariance of these many rows."""
    _, vectors = np.linalg.eigh(deviations @ deviations.T)
    directions: Floats = deviations.T @ vectors[:, -3:]
    return directions


def weights_from(log_evidence: Floats) -> Floats:
    weights: Floats = np.exp(log_evidence - log_evidence.max())
    return weights / float(weights.sum())


def _row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares
