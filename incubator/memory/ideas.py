"""Shortlists the earlier ideas that a new one might repeat."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from incubator.memory.embedding import Embedder
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import PastIdea

SHORTLIST_LENGTH = 8
NEAR = 0.4


class IdeaMemory:
    def __init__(self, embedder: Embedder, cache_dir: Path, past: Sequence[PastIdea]) -> None:
        self._cache = VectorCache(embedder, cache_dir)
        self._past = list(past)

    def shortlist(self, idea: PastIdea, also: Sequence[PastIdea] = ()) -> list[PastIdea]:
        """Nearest first, and empty when nothing is near."""
        return self.shortlists([idea], also)[0]

    def shortlists(self, ideas: Sequence[PastIdea], also: Sequence[PastIdea] = ()) -> list[list[PastIdea]]:
        """Each idea is also compared with those before it in `ideas`."""
        everything = [*self._past, *also, *ideas]
        vectors = self._cache.vectors([f"{idea.title}. {idea.summary}" for idea in everything])
        found = []
        for place in range(len(everything) - len(ideas), len(everything)):
            scores = vectors[:place] @ vectors[place]
            best = np.argsort(-scores, kind="stable")[:SHORTLIST_LENGTH]
            found.append([everything[i] for i in best if scores[i] >= NEAR])
        return found
