"""Shortlists the earlier ideas that a new one might repeat."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from incubator.memory.embedding import Embedder
from incubator.memory.search import NEAR, Query, ranked, searchable
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import PastIdea

SHORTLIST_LENGTH = 10


class IdeaMemory:
    """Past ideas, to search from any thread. Of several with one text, only the first is shortlisted."""

    def __init__(
        self, embedder: Embedder, cache_dir: Path, past: Sequence[PastIdea], *, near: float = NEAR
    ) -> None:
        self._cache = VectorCache(embedder, cache_dir)
        self._near = near
        self._past: dict[str, PastIdea] = {}
        for idea in past:
            self._past.setdefault(_text(idea), idea)
        self._vectors = self._cache.vectors(list(self._past))

    def shortlists(self, ideas: Sequence[PastIdea], also: Sequence[PastIdea] = ()) -> list[list[PastIdea]]:
        """What each idea might repeat, nearest first: past ideas, `also`, and those before it in `ideas`."""
        earlier = self._past.copy()
        asking = set(ideas)
        for idea in also:
            if idea not in asking:
                earlier.setdefault(_text(idea), idea)
        queries = []
        for idea in ideas:
            queries.append(Query(_text(idea), reach=len(earlier)))
            earlier.setdefault(_text(idea), idea)

        texts, candidates = list(earlier), list(earlier.values())
        vectors = np.vstack([self._vectors, self._cache.vectors(texts[len(self._past) :])])
        query_vectors = self._cache.vectors([query.text for query in queries])
        shortlists = []
        for idea, matches in zip(ideas, ranked(queries, query_vectors, texts, vectors), strict=True):
            near = (candidates[match.place] for match in matches if match.nearness >= self._near)
            shortlists.append(list(islice((other for other in near if other != idea), SHORTLIST_LENGTH)))
        return shortlists


def _text(idea: PastIdea) -> str:
    return searchable(idea.title, idea.summary)
