"""Everything that a user reads after a screen of real companies."""

from rich.console import Console

from incubator.report.digest import Digest
from incubator.report.screen.summary import summarise
from incubator.report.screen.write import write_reports
from incubator.report.summary import Card
from incubator.schemas.screen import ScreenRecord

__all__ = ["summarise", "write_reports"]


def print_result(record: ScreenRecord, console: Console) -> None:
    summarise(record).print_to(console)


def digest(record: ScreenRecord) -> Digest:
    return summarise(record).digest()


def cards(record: ScreenRecord, report_link: str) -> list[Card]:
    return summarise(record).cards(report_link)
