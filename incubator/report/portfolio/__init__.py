"""Everything that a user reads after `run` or `develop`."""

from rich.console import Console

from incubator.report.digest import Digest
from incubator.report.portfolio.summary import summarise
from incubator.report.portfolio.write import write_reports
from incubator.report.summary import Card
from incubator.schemas.run import RunRecord

__all__ = ["summarise", "write_reports"]


def print_result(record: RunRecord, console: Console) -> None:
    summarise(record).print_to(console)


def digest(record: RunRecord) -> Digest:
    return summarise(record).digest()


def cards(record: RunRecord, report_link: str) -> list[Card]:
    return summarise(record).cards(report_link)
