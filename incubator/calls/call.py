"""What one model is asked, once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from incubator.prompts.loader import Prompt
from incubator.schemas.run import Stage

R = TypeVar("R", covariant=True)


@dataclass(frozen=True)
class Call(Generic[R]):
    key: str
    """Names it in the run's folder, so it is the same on a resume."""
    label: str
    stage: Stage
    step: str
    provider: str
    prompt: Prompt
    reply_type: type[BaseModel]
    record: Callable[[dict[str, Any]], R]
    """Adds who said it about what to the reply's fields."""
    output_cap: int
    ahead: int = 0
    """The length of the longest chain of calls that waits for this one."""
    bulk: bool = False
    pictures: Callable[[], tuple[bytes, ...]] = tuple
    """Draws them for each attempt, so that they are never kept or stored."""
    idea_id: str | None = None
    founder: str | None = None
    venture: str | None = None
    doing: str = ""
    """What the venture's progress shows meanwhile."""
    once: Callable[[Callable[[], dict[str, Any]]], dict[str, Any]] | None = None
    """Wraps each attempt, and leaves it out if another run has paid for the answer."""
    failed: Callable[[str], R] | None = None
    """Makes a record of the reason for a failure, where the run is whole without the answer."""
