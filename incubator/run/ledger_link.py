"""A run's dealings with the ledger. Only `monthly_budget` makes a run depend on it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from incubator.errors import ConfigError, LedgerError
from incubator.money.journal import this_month
from incubator.money.meter import Shortfall, dollars
from incubator.schemas.ideas import PastIdea
from incubator.schemas.run import FolderRecord
from incubator.schemas.settings import Settings

if TYPE_CHECKING:
    from incubator.ledger import Ledger


class LedgerLink:
    def __init__(
        self,
        out: Path,
        run_id: str,
        settings: Settings,
        warn: Callable[[str], None],
        caveat: Callable[[str], None],
    ) -> None:
        self._out = out
        self._run_id = run_id
        self._settings = settings
        self._warn = warn
        self._caveat = caveat
        self._opened: Ledger | None = None
        self._lock = threading.Lock()

    def past_ideas(self) -> list[PastIdea]:
        try:
            return self._ledger().past_ideas(simulated=self._settings.simulated, excluding_run=self._run_id)
        except LedgerError as error:
            self._caveat(f"Ideas were not checked against earlier runs. {error}")
            return []

    def others_spent(self, month: str) -> float:
        return self._ledger().month_spend(month, excluding_run=self._run_id)

    def claim(self, month: str, spent: float, held: float, more: float) -> Shortfall | None:
        # What is already spent goes on record even if it is over the ceiling.
        ceiling = self._settings.pipeline.monthly_budget if more else None
        try:
            claim = self._ledger().claim(self._run_id, month, spent=spent, held=held + more, ceiling=ceiling)
        except LedgerError as error:
            return Shortfall(f"The monthly budget cannot be checked. {error}", may_ease=True, cause="other")
        if claim.granted or ceiling is None:
            return None
        return Shortfall(
            f"The monthly budget of {dollars(ceiling)} ran out: {dollars(claim.others_usd + spent)} is spent "
            f"or reserved in {month}. Raise monthly_budget, or wait for next month.",
            may_ease=claim.others_holding,
            cause="monthly_budget",
        )

    def why_unaffordable(self, usd: float) -> str | None:
        """None if this month still has room for it, or may have once other runs give back what they hold."""
        month = this_month()
        shortfall = self.claim(month, 0, 0, usd)
        self.claim(month, 0, 0, 0)
        return shortfall.reason if shortfall and not shortfall.may_ease else None

    def record(self, record: FolderRecord) -> None:
        from incubator.report.index import write_index

        try:
            self._ledger().record(record)
            write_index(self._out, self._ledger())
        except (ConfigError, LedgerError, OSError) as error:
            self._warn(f"The ledger or the index page is behind until a later run can write it. {error}")

    def open(self) -> None:
        self._ledger()

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _ledger(self) -> "Ledger":
        with self._lock:
            if self._opened is None:
                from incubator.ledger import Ledger

                self._opened = Ledger.open(self._out)
                for problem in self._opened.sync(self._out):
                    self._warn(problem)
            return self._opened
