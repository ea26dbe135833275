"""Everything that a user reads after `run` or `develop`."""

from incubator.report.portfolio.messages import cards, digest, print_result
from incubator.report.portfolio.write import write_reports

__all__ = ["cards", "digest", "print_result", "write_reports"]
