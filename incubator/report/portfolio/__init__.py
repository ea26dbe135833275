"""Everything that a user reads after `run` or `develop`."""

from incubator.report.portfolio.summary import summarise
from incubator.report.portfolio.write import write_reports

__all__ = ["summarise", "write_reports"]
