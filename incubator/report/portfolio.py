"""Every form in which the result of `run` or `develop` is shown."""

from incubator.report.digest import run_digest as digest
from incubator.report.terminal import print_result
from incubator.report.write import cards, write_reports

__all__ = ["cards", "digest", "print_result", "write_reports"]
