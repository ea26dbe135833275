"""What is known of every item's score, and how the errors hang together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_DRAWS = 10_000
_MOST_NUMBERS_DRAWN = 20_000_000
_NUMBERS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Estimate:
    """A normal distribution with covariance `diag(own_variance) + shared @ shared.T`.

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


def weights_from(log_evidence: Floats) -> Floats:
    weights: Floats = np.exp(log_evidence - log_evidence.max())
    return weights / float(weights.sum())


def _row_squares(matrix: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squares
