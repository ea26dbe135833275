"""Ranks stored texts by nearness to a query: by meaning first, then by the rare words they share."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from incubator.memory.covered import content_words
from incubator.memory.embedding import Matrix

# `python -m benchmarks.shortlist` measures what these three find.
NEAR = 0.25
_POOL = 50
_WORD_WEIGHT = 0.25

_TEXT_LENGTH = 1500
_SCORES_AT_ONCE = 8_000_000


class Match(NamedTuple):
    place: int
    nearness: float
    """1 for the same text, and about 0 for an unrelated one."""


class Query(NamedTuple):
    text: str
    reach: int
    """Only this many texts, from the first on, can match."""


def searchable(title: str, body: str) -> str:
    """The text that is embedded. Its start says what it is about, and the rest would only cost time."""
    text = body if body.startswith(title) else f"{title}. {body}"
    return text[:_TEXT_LENGTH]


def ranked(
    queries: Sequence[Query], query_vectors: Matrix, texts: Sequence[str], vectors: Matrix
) -> Iterator[list[Match]]:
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


def _rerank(query: str, pool: dict[int, float], texts: Sequence[str]) -> list[Match]:
    """Rarity is counted within the pool: that needs no index, and discounts what the whole sector says."""
    words = set(content_words(query))
    shared = {place: words.intersection(_words(texts[place])) for place in pool}
    uses = Counter(chain.from_iterable(shared.values()))
    rarity = {word: math.log((len(pool) + 1) / (uses[word] + 0.5)) for word in words}
    total = math.fsum(rarity.values())
    matches = []
    for place, cosine in pool.items():
        overlap = math.fsum(map(rarity.__getitem__, shared[place])) / total if total else cosine
        matches.append(Match(place, round((1 - _WORD_WEIGHT) * cosine + _WORD_WEIGHT * overlap, 4)))
    return sorted(matches, key=lambda match: (-match.nearness, match.place))


@lru_cache(maxsize=2**16)
def _words(text: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, set(content_words(text))))
