"""How to finish a run that is not complete. Whatever shows such a run takes its advice from here."""

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from incubator.errors import LedgerError
from incubator.money.journal import this_month
from incubator.money.prices import rates_for
from incubator.report.text import money
from incubator.schemas.run import Manifest
from incubator.schemas.settings import Settings


@dataclass(frozen=True)
class Advice:
    words: str
    command: str
    budget: int | None = None
    """Set when only a higher budget will do."""

    def __str__(self) -> str:
        return f"{self.words} {self.command}"


def advice(manifest: Manifest, folder: Path) -> Advice | None:
    """How to finish the run, or None if it is complete."""
    if manifest.status == "complete":
        return None
    folder = folder.absolute()
    resume = manifest.resume_command(folder)
    if manifest.stopped_by == "monthly_budget":
        return _raise_monthly_budget(manifest, folder, resume)
    if manifest.stopped_by == "budget":
        return _raise_budget(manifest, resume)
    if manifest.stop_reason or manifest.status == "running":
        return Advice("To finish it:", resume)
    return Advice("Once the cause is put right, finish it with:", resume)


def _raise_budget(manifest: Manifest, resume: str) -> Advice:
    settings = manifest.settings
    spent, most = sum(manifest.spend_by_month.values()), manifest.estimate_usd
    # Twice the old budget is plainly more, should the estimate be too low.
    budget = _rounded_up(max(spent + most, 2 * settings.pipeline.budget))
    words = f"The whole run is estimated at up to {money(most)}. " if most else ""
    # A stated budget is refused while any price is unknown.
    if unpriced := [seat.name for seat in settings.providers if rates_for(seat) is None]:
        words += f"Give {', '.join(unpriced)} a `price` in {_config(settings)}. "
    return Advice(f"{words}To finish it under a higher ceiling:", f"{resume} --budget {budget}", budget)


def _raise_monthly_budget(manifest: Manifest, folder: Path, resume: str) -> Advice:
    from incubator.ledger import Ledger

    settings = manifest.settings
    taken = settings.pipeline.monthly_budget or 0
    with suppress(LedgerError), Ledger.open(folder.parent) as ledger:
        # A month can be past its ceiling, if that was set or lowered late.
        taken = max(taken, ledger.month_spend(this_month(), simulated=manifest.simulated))
    ceiling = _rounded_up(taken + (manifest.estimate_usd or taken))
    return Advice(
        f"Set monthly_budget to {ceiling} in {_config(settings)}, or wait for next month. Then finish it:",
        resume,
    )


def _rounded_up(usd: float) -> int:
    """The sum in whole dollars, with two leading digits."""
    step: int = 10 ** max(0, len(str(math.ceil(usd))) - 2)
    return math.ceil(usd / step) * step


def _config(settings: Settings) -> str:
    return settings.config_path or "pipeline.yaml"
