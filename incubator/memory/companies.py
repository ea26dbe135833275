"""Finds the companies in a user's file that are nearest to a venture."""

from collections.abc import Sequence
from pathlib import Path

from incubator.memory.embedding import Embedder
from incubator.memory.search import NEAR, Query, ranked, searchable
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import NearCompany, SourceRow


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
        query = Query(searchable(title, summary), reach=len(self._rows))
        [matches] = ranked([query], self._cache.vectors([query.text]), self._texts, self._vectors)
        return [
            NearCompany(company=self._rows[match.place], similarity=round(match.nearness, 3))
            for match in matches
            if match.nearness >= NEAR and not _is_itself(self._rows[match.place], title, summary)
        ][:count]


def _is_itself(row: SourceRow, title: str, summary: str) -> bool:
    """A CRM export often holds the very deals that are being screened, and none is its own competitor."""
    return row.name.casefold() == title.casefold() if row.name else row.description == summary
