"""`spend.jsonl`: a line before each attempt is sent, and a line when it is settled."""

from datetime import UTC, datetime
from pathlib import Path

from incubator.schemas.base import Record
from incubator.schemas.run import StepName, Tokens
from incubator.store.lines import append_line, read_lines

ROUNDING_USD = 1e-9


def this_month() -> str:
    """The month that a charge made now would count in."""
    return f"{datetime.now(UTC):%Y-%m}"


class Charge(Record):
    """What one attempt cost. Its last line stands. One that was never settled counts at its worst case."""

    attempt: str
    call: str
    step: StepName
    provider: str
    at: datetime
    max_output_tokens: int = 0
    settled: bool = False
    usable: bool = False
    format_refused: bool = False
    """The server turned the form of the request down, which is free and no fault of the model."""
    cut_off: bool = False
    service_tier: str = ""
    seconds: float = 0
    tokens: Tokens | None = None
    cost_usd: float | None = 0
    unconfirmed_usd: float = 0

    @property
    def month(self) -> str:
        return f"{self.at:%Y-%m}"

    @property
    def counted_usd(self) -> float:
        return (self.cost_usd or 0) + self.unconfirmed_usd


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> list[Charge]:
        charges = read_lines(self._path, Charge, "The budget depends on it, so put that right.")
        return list({charge.attempt: charge for charge in charges}.values())

    def append(self, charge: Charge) -> None:
        append_line(self._path, charge, durably=not charge.settled and bool(charge.unconfirmed_usd))
