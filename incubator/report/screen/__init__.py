"""Everything that a user reads after a screen of real companies."""

from incubator.report.screen.messages import cards, digest, print_result
from incubator.report.screen.write import write_reports

__all__ = ["cards", "digest", "print_result", "write_reports"]
