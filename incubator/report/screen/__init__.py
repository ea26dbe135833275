"""Everything that a user reads after a screen of real companies."""

from incubator.report.screen.summary import summarise
from incubator.report.screen.write import write_reports

__all__ = ["summarise", "write_reports"]
