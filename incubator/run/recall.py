"""What a run knows beyond its own calls: earlier ideas, marks on them, and the user's companies."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar

from incubator.config.resolve import Setup
from incubator.memory.covered import covered_ground
from incubator.run.ledger_link import LedgerLink
from incubator.schemas.deals import Mark
from incubator.schemas.ideas import NearCompany, PastIdea
from incubator.store.marks import read_marks

if TYPE_CHECKING:
    from incubator.memory.embedding import Embedder
    from incubator.memory.search import CompanyIndex, IdeaMemory


MOST_MARKS_SHOWN = 30

T = TypeVar("T")


class _Once(Generic[T]):
    """Made on first use. Each has its own lock, so a plan never waits while ideas are embedded."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = cache(make)
        self._lock = threading.Lock()

    def get(self) -> T:
        with self._lock:
            return self._make()


class Recall:
    def __init__(self, setup: Setup, ledger: LedgerLink, warn: Callable[[str], None]) -> None:
        self._setup = setup
        self._warn = warn
        self._cache = setup.out / ".cache"
        self._why_unavailable = ""
        self._open_ledger = ledger.open
        self._past = _Once(ledger.past_ideas)
        self._embedder = _Once(self._load_embedder)
        self._memory = _Once(self._load_memory)
        self._companies = _Once(self._load_companies)

    def covered(self) -> list[str]:
        pipeline = self._setup.settings.pipeline
        return covered_ground(self._past.get(), pipeline.sector_focus) if pipeline.novelty else []

    def marked_ideas(self) -> list[Mark]:
        """The studio's latest words on generated ideas."""
        marks = read_marks(self._setup.out, simulated=self._setup.settings.simulated)
        return [mark for mark in marks if mark.idea and not mark.is_blank][-MOST_MARKS_SHOWN:]

    def is_confidential(self, past: PastIdea) -> bool:
        """True unless the ledger knows it as generated, since it may come from a user's own file."""
        return all((known.run_id, known.idea_id) != (past.run_id, past.idea_id) for known in self._past.get())

    def warm_up(self) -> None:
        """Opens the ledger, and loads the model and the vectors, while the run starts."""
        threading.Thread(target=self._load, daemon=True).start()

    def shortlists(self, ideas: Sequence[PastIdea], also: Sequence[PastIdea]) -> list[list[PastIdea]] | None:
        """None when the embedding model cannot be loaded."""
        if memory := self._memory.get():
            return memory.shortlists(ideas, also)
        self._warn(f"The repeat check was skipped. {self._why_unavailable}")
        return None

    def neighbours(self, title: str, summary: str) -> list[NearCompany]:
        if not self._setup.companies.rows:
            return []
        if companies := self._companies.get():
            statuses, nearest = self._setup.companies.statuses, companies.nearest(title, summary)
            return [near.model_copy(update={"status": statuses.get(near.company.row)}) for near in nearest]
        self._warn(f"The search for nearby companies was skipped. {self._why_unavailable}")
        return []

    def _load(self) -> None:
        # Whoever needs the result meets the same error, and reports it.
        with suppress(Exception):
            self._open_ledger()
            if self._setup.settings.pipeline.novelty and self._setup.settings.kind == "run":
                self._memory.get()
            if self._setup.companies.rows:
                self._companies.get()

    def _load_embedder(self) -> "Embedder | None":
        from incubator.memory.embedding import EmbedderUnavailable, load_embedder

        try:
            return load_embedder(simulated=self._setup.settings.simulated)
        except EmbedderUnavailable as error:
            self._why_unavailable = str(error)
            return None

    def _load_memory(self) -> "IdeaMemory | None":
        from incubator.memory.search import IdeaMemory

        embedder = self._embedder.get()
        return IdeaMemory(embedder, self._cache, self._past.get()) if embedder else None

    def _load_companies(self) -> "CompanyIndex | None":
        from incubator.memory.search import CompanyIndex

        embedder = self._embedder.get()
        return CompanyIndex(embedder, self._cache, self._setup.companies.rows) if embedder else None
