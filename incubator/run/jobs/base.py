"""What a run asks of its job, in the order in which it asks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from incubator.config.resolve import Setup
from incubator.money.estimate import Planned
from incubator.report.summary import Summary
from incubator.schemas.run import FolderRecord

if TYPE_CHECKING:
    from incubator.run.run import Run


class Reports(Protocol):
    """A module that presents the record that a job ranks."""

    def write_reports(self, record: Any) -> None: ...

    def summarise(self, record: Any) -> Summary: ...


class Job(ABC):
    reports: Reports
    estimate_note: ClassVar[str]
    """What the two ends of `--estimate-cost` stand for."""

    def __init__(self, setup: Setup, notify: Callable[[str], None] = lambda _: None) -> None:
        """Reads its inputs, or a resumed run's copy of them. A refusal here leaves no folder behind."""
        self.setup = setup

    @abstractmethod
    def planned(self, *, high: bool) -> Iterable[Planned]:
        """The calls to expect, at one end of the estimate."""

    @abstractmethod
    def begin(self, run: "Run") -> None:
        """Saves what a resume will need. Not called for a run that is complete."""

    def after_preflight(self, run: "Run") -> None:
        """Called once the seats are tested, and only in a new run."""
        return

    @abstractmethod
    def rows(self, run: "Run") -> list[str]:
        """The names of the rows of the progress display."""

    @abstractmethod
    def rank(self, run: "Run") -> FolderRecord:
        """Writes the last files, and gives what the reports are made from: here, of the saved work."""
