"""Invented runs for tests of whatever reads a run's folder."""

from tests.support.records.run import STARTED, build_run
from tests.support.records.variants import (
    changed,
    developed,
    unjudged,
    with_memory,
    with_numbers,
    with_text_everywhere,
)
from tests.support.records.writing import write_run

__all__ = [
    "STARTED",
    "build_run",
    "changed",
    "developed",
    "unjudged",
    "with_memory",
    "with_numbers",
    "with_text_everywhere",
    "write_run",
]
