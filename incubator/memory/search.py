"""Finds the nearest earlier ideas or companies: by meaning first, then by the rare words they share."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from incubator.memory.covered import content_words
from incubator.memory.embedding import Embedder, Matrix
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import NearCompany, PastIdea, SourceRow

# `python -m benchmarks.shortlist` measures what these three find.
NEAR = 0.25
_POOL = 50
_WORD_WEIGHT = 0.25

SHORTLIST_LENGTH = 10
_TEXT_LENGTH = 1500
_SCORES_AT_ONCE = 8_000_000


class _Match(NamedTuple):
    place: int
    nearness: float
    """1 for the same text, and about 0 for an unrelated one."""


class _Query(NamedTuple):
    text: str
    reach: int
    """Only this many texts, from the first on, can match."""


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
            queries.append(_Query(_text(idea), reach=len(earlier)))
            earlier.setdefault(_text(idea), idea)

        texts, candidates = list(earlier), list(earlier.values())
        vectors = np.vstack([self._vectors, self._cache.vectors(texts[len(self._past) :])])
        query_vectors = self._cache.vectors([query.text for query in queries])
        shortlists = []
        for idea, matches in zip(ideas, _ranked(queries, query_vectors, texts, vectors), strict=True):
            near = (candidates[match.place] for match in matches if match.nearness >= self._near)
            shortlists.append(list(islice((other for other in near if other != idea), SHORTLIST_LENGTH)))
        return shortlists


def _text(idea: PastIdea) -> str:
    return searchable(idea.title, idea.summary)


class CompanyIndex:
    """A user's companies, to search from any thread. Only a description that is new gets embedded."""

    def __init__(self, embedder: Embedder, cache_dir: Path, rows: Sequence[SourceRow]) -> None:
        self._cache = VectorCache(embedder, cache_dir)
        self._rows = list(rows)
        # A made-up name says nothing of the business, and pulls the vector off it.
        self._texts = [searchable("", row.description) for row in rows]
        self._vectors = self._cache.vectors(self._texts)

    def nearest(self, title: str, summary: str, count: int = 5) -> list[NearCompany]:
        """The nearest companies, without the venture's own row or those that are not near at all."""
        query = _Query(searchable(title, summary), reach=len(self._rows))
        [matches] = _ranked([query], self._cache.vectors([query.text]), self._texts, self._vectors)
        return [
            NearCompany(company=self._rows[match.place], similarity=round(match.nearness, 3))
            for match in matches
            if match.nearness >= NEAR and not _is_itself(self._rows[match.place], title, summary)
        ][:count]


def _is_itself(row: SourceRow, title: str, summary: str) -> bool:
    """A CRM export often holds the very deals that are being screened, and none is its own competitor."""
    return row.name.casefold() == title.casefold() if row.name else row.description == summary


def searchable(title: str, body: str) -> str:
    """The text that is embedded. Its start says what it is about, and the rest would only cost time."""
    text = body if body.startswith(title) else f"{title}. {body}"
    return text[:_TEXT_LENGTH]


def _ranked(
    queries: Sequence[_Query], query_vectors: Matrix, texts: Sequence[str], vectors: Matrix
) -> Iterator[list[_Match]]:
    """Each query's best matches, nearest first. `vectors` has a row for each of `texts`."""
    step = max(1, _SCORES_AT_ONCE // max(1, len(texts)))
    for start in range(0, len(queries), step):
        block = queries[start : start + step]
        cosines = query_vectors[start : start + step] @ vectors[: max(query.reach for query in block)].T
        for query, row in zip(block, cosines, strict=True):
            yield _rerank(query.text, _pool(row[: query.reach]), texts)


def _pool(cosines: Matrix) -> dict[int, float]:
    cut = np.partition(cosines, -_POOL)[-_POOL] if len(cosines) > _POOL else -np.inf
    places = np.flatnonzero(cosines >= cut)
    places = places[np.argsort(-cosines[places], kind="stable")[:_POOL]]
    return dict(zip(places.tolist(), cosines[places].tolist(), strict=True))


def _rerank(query: str, pool: dict[int, float], texts: Sequence[str]) -> list[_Match]:
    """Rarity is counted within the pool: that needs no index, and discounts what the whole sector says."""
    words = set(content_words(query))
    shared = {place: words.intersection(_words(texts[place])) for place in pool}
    uses = Counter(chain.from_iterable(shared.values()))
    rarity = {word: math.log((len(pool) + 1) / (uses[word] + 0.5)) for word in words}
    total = math.fsum(rarity.values())
    matches = []
    for place, cosine in pool.items():
        overlap = math.fsum(map(rarity.__getitem__, shared[place])) / total if total else cosine
        matches.append(_Match(place, round((1 - _WORD_WEIGHT) * cosine + _WORD_WEIGHT * overlap, 4)))
    return sorted(matches, key=lambda match: (-match.nearness, match.place))


@lru_cache(maxsize=2**16)
def _words(text: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, set(content_words(text))))
