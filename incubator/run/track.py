"""One venture's state, and the handovers between its stages."""

import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Generic, TypeVar

from incubator.judging.cast import VentureCast
from incubator.schemas.ideas import NearCompany, Selection
from incubator.schemas.pitches import Decision, Pitch
from incubator.schemas.plans import Plan, Review

T = TypeVar("T")


class Handover(Generic[T]):
    """What one stage gives the next: None if it never got that far."""

    def __init__(self) -> None:
        self.future: Future[T | None] = Future()
        self._near = threading.Event()

    def announce(self) -> None:
        """Lets the next stage open its subflow while this one's last calls are in flight."""
        self._near.set()

    def give(self, value: T | None) -> None:
        """The first value stands."""
        with suppress(InvalidStateError):
            self.future.set_result(value)
        self._near.set()

    def is_coming(self) -> bool:
        self._near.wait()
        return not self.future.done() or self.future.result() is not None

    def wait(self) -> T | None:
        return self.future.result()

    def peek(self) -> T | None:
        return self.future.result() if self.future.done() else None


class Track:
    def __init__(self, cast: VentureCast) -> None:
        self.cast = cast
        self.name = cast.name
        self.founder = cast.founder
        self.selection = Handover[Selection]()
        self.final_plan = Handover[Plan]()
        self.pitch = Handover[Pitch]()
        self.neighbours: list[NearCompany] = []
        self.reviews: list[Review] = []
        self.decisions: list[Decision] = []
        self.steps_done = 0

    @property
    def idea_id(self) -> str | None:
        selection = self.selection.peek()
        return selection.selected_idea_id if selection else None
