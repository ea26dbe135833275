"""Finds the companies in a user's file that are nearest to a venture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from incubator.memory.embedding import Embedder
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import NearCompany, SourceRow

NEAR = 0.35


class CompanyIndex:
    def __init__(self, embedder: Embedder, cache_dir: Path, rows: Sequence[SourceRow]) -> None:
        self._cache = VectorCache(embedder, cache_dir)
        self._rows = list(rows)
        self._vectors = self._cache.vectors([row.description for row in rows])

    def nearest(self, title: str, summary: str, count: int = 5) -> list[NearCompany]:
        scores = self._vectors @ self._cache.vectors([f"{title}. {summary}"])[0]
        best = np.argsort(-scores, kind="stable")[:count]
        return [
            NearCompany(company=self._rows[i], similarity=round(float(scores[i]), 3))
            for i in best
            if scores[i] >= NEAR
        ]
