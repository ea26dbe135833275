"""How well an order agrees with known outcomes. Tied rows share their places, so no row order can help."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

import numpy as np

from incubator.judging.scores import Floats

LEVEL = 0.95
_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def auc(scores: Sequence[float], positives: Sequence[bool]) -> float | None:
    """The chance that a positive row outranks another row, a tie counting half. None without both kinds."""
    return float(_placements(scores, positives)[0].mean()) if len(set(positives)) == 2 else None


def auc_interval(area: float, positives: int, others: int) -> tuple[float, float]:
    """Newcombe's score interval, which keeps a width when a few rows happen to be in perfect order."""

    def is_plausible(true: float) -> bool:
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + ((positives + others) / 2 - 1) * shape) / (positives * others)
        return abs(area - true) <= _Z * sqrt(variance)

    def edge(outside: float) -> float:
        inside = area
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return edge(0), edge(1)


def least_lead(scores: Sequence[float], rival: Sequence[float], positives: Sequence[bool]) -> float:
    """The low end of DeLong's interval for one AUC less another's. It needs two rows of each kind."""
    ours, theirs = _placements(scores, positives), _placements(rival, positives)
    gaps = [one - other for one, other in zip(ours, theirs, strict=True)]
    return float(gaps[0].mean() - _Z * sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)))


def recall_curve(scores: Sequence[float], positives: Sequence[bool]) -> tuple[Floats, Floats]:
    """Shares of the list from its top, and of the positives found in each. A tie is one straight stretch."""
    _, tiers = np.unique(-np.array(scores, float), return_inverse=True)
    rows, found = (np.append(0, np.bincount(tiers, weights).cumsum()) for weights in (None, positives))
    return rows / rows[-1], found / found[-1]


def recall(scores: Sequence[float], positives: Sequence[bool], share: float) -> float:
    """A row or a tie that lies across the cut counts in proportion, so chance gives exactly `share`."""
    return float(np.interp(share, *recall_curve(scores, positives)))


def _placements(scores: Sequence[float], positives: Sequence[bool]) -> tuple[Floats, Floats]:
    """The share of the other rows below each positive, and of the positives above each other row."""
    values, is_positive = np.array(scores, float), np.array(positives, bool)
    ours, others = values[is_positive], values[~is_positive]
    return _share_below(ours, others), 1 - _share_below(others, ours)


def _share_below(values: Floats, among: Floats) -> Floats:
    ordered = np.sort(among)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(among))
