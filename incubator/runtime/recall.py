"""What a run knows beyond its own calls: earlier ideas, and the user's companies."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from incubator.config.resolve import Setup
from incubator.memory.covered import covered_ground
from incubator.runtime.books import Books
from incubator.schemas.ideas import Idea, NearCompany, PastIdea

if TYPE_CHECKING:
    from incubator.memory.companies import CompanyIndex
    from incubator.memory.embedding import Embedder
    from incubator.memory.ideas import IdeaMemory


class Recall:
    def __init__(self, setup: Setup, books: Books, warn: Callable[[str], None]) -> None:
        self._setup = setup
        self._books = books
        self._warn = warn
        self._cache = setup.out / ".cache"
        self._lock = threading.RLock()

    def covered(self) -> list[str]:
        pipeline = self._setup.settings.pipeline
        return covered_ground(self._past, pipeline.sector_focus) if pipeline.novelty else []

    def warm_up(self) -> None:
        """Loads the model and the vectors while the first calls are in flight."""
        if self._setup.settings.pipeline.novelty or self._setup.companies:
            threading.Thread(target=self._load, daemon=True).start()

    def _load(self) -> None:
        with self._lock:
            if self._setup.settings.pipeline.novelty:
                _ = self._memory
            if self._setup.companies:
                _ = self._companies

    def shortlists(self, ideas: Sequence[PastIdea], also: Sequence[PastIdea]) -> list[list[PastIdea]] | None:
        """None when the embedding model cannot be loaded."""
        with self._lock:
            return self._memory.shortlists(ideas, also) if self._memory else None

    def neighbours(self, idea: Idea) -> list[NearCompany]:
        if not self._setup.companies:
            return []
        with self._lock:
            return self._companies.nearest(idea.title, idea.summary) if self._companies else []

    @cached_property
    def _past(self) -> list[PastIdea]:
        return self._books.past_ideas()

    @cached_property
    def _embedder(self) -> "Embedder | None":
        from incubator.memory.embedding import EmbedderUnavailable, load_embedder

        try:
            return load_embedder(simulated=self._setup.settings.simulated)
        except EmbedderUnavailable as error:
            if self._setup.settings.pipeline.novelty:
                self._warn(f"The repeat check was skipped. {error}")
            if self._setup.companies:
                self._warn(f"The search for nearby companies was skipped. {error}")
            return None

    @cached_property
    def _memory(self) -> "IdeaMemory | None":
        from incubator.memory.ideas import IdeaMemory

        return IdeaMemory(self._embedder, self._cache, self._past) if self._embedder else None

    @cached_property
    def _companies(self) -> "CompanyIndex | None":
        from incubator.memory.companies import CompanyIndex

        return CompanyIndex(self._embedder, self._cache, self._setup.companies) if self._embedder else None
