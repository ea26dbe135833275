"""Two orders that cost nothing. A panel is worth paying for only if it beats them."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from incubator.memory.embedding import Matrix
from incubator.schemas.deals import Deal

MOST_NEIGHBOURS = 25
_ROWS_AT_ONCE = 256


def text_of(deal: Deal) -> str:
    """All the text that judges read of a deal."""
    return "\n".join(part.value for part in deal.material)


def neighbours_outcomes(vectors: Matrix, positives: Sequence[bool]) -> list[float]:
    """For each row, the share of positives among its nearest others. All that tie for nearest count."""
    count = min(isqrt(len(vectors)), MOST_NEIGHBOURS)
    is_positive = np.array(positives, bool)
    shares: list[float] = []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        nearness = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T).round(5)
        np.fill_diagonal(nearness[:, start:], -np.inf)
        near = nearness >= np.partition(nearness, -count)[:, [-count]]
        shares += ((near & is_positive).sum(axis=1) / near.sum(axis=1)).tolist()
    return shares
