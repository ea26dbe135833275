"""What a run asks of its job, in the order in which it asks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, cast

from incubator.config.resolve import Setup
from incubator.money.estimate import Planned
from incubator.schemas.run import FolderRecord

if TYPE_CHECKING:
    from rich.console import Console

    from incubator.report.digest import Digest
    from incubator.run.run import Run

Start = TypeVar("Start")
Result = TypeVar("Result")


class Reports(Protocol):
    """A module that presents the record that a job gathers."""

    def write_reports(self, record: Any) -> None: ...

    def print_result(self, record: Any, console: "Console") -> None: ...

    def digest(self, record: Any) -> "Digest": ...

    def cards(self, record: Any, report_link: str) -> Sequence[tuple[str, str, str]]: ...


class Job(ABC, Generic[Start, Result]):
    """Its flow takes a `Start` and gives a `Result`."""

    reports_module: ClassVar[str]
    estimate_note: ClassVar[str]
    """What the two ends of `--estimate-cost` stand for."""

    def __init__(self, setup: Setup, notify: Callable[[str], None]) -> None:
        """Reads its inputs, or a resumed run's copy of them. A refusal here leaves no folder behind."""
        self.setup = setup

    @abstractmethod
    def planned(self, *, high: bool) -> Iterable[Planned]:
        """The calls to expect, at one end of the estimate."""

    def begin(self, run: "Run") -> None:
        """Saves what a resume will need. Not called for a run that is complete."""

    def after_preflight(self, run: "Run") -> None:
        """Only for a new run."""

    @abstractmethod
    def rows(self, run: "Run") -> list[str]:
        """Those of the progress display."""

    @abstractmethod
    def start(self, run: "Run") -> Start: ...

    @abstractmethod
    def gather(self, run: "Run", result: Result | None) -> FolderRecord:
        """Writes the last files, and gives what the reports are made from. None is a flow that broke off."""

    @property
    def reports(self) -> Reports:
        return cast(Reports, import_module(self.reports_module))
