"""What `incubator check` found out about each seat."""

from typing import Literal

from incubator.schemas.base import Record
from incubator.schemas.run import FolderRecord

Probe = Literal["format", "quotes", "merit", "padding", "planted", "exclusion", "order"]


class Tally(Record):
    passed: int
    tried: int
    """The number of trials. One that lacks any of its calls is in neither count."""


class SeatCheck(Record):
    probes: dict[Probe, Tally]
    answered: int
    asked: int
    reply_modes: list[str]
    """How its replies were held to their form. Several, if its server refused one along the way."""


class Findings(Record):
    """`check.json`."""

    version: Literal[1] = 1
    seats: dict[str, SeatCheck]


class CheckRecord(FolderRecord):
    findings: Findings

    @property
    def has_results(self) -> bool:
        return any(seat.answered for seat in self.findings.seats.values())
