"""The one interface between a run and a model."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import BaseModel

from incubator.schemas.run import StepName, Tokens

MAX_REPLY_BYTES = 2_000_000


@dataclass(frozen=True)
class Request:
    key: str
    """Names the call within its run, and stays the same across attempts and resumes."""
    step: StepName
    system: str
    """The stable part of the prompt: the same for every call of this step by this seat."""
    user: str
    reply_type: type[BaseModel] | None
    """None asks for plain text, as preflight does."""
    max_output_tokens: int
    bulk: bool = False
    """One of many quick judgements, which get a low effort unless the seat sets one."""
    pictures: tuple[bytes, ...] = field(default=(), repr=False)
    """JPEG files, shown before the user's text."""


@dataclass(frozen=True)
class Completion:
    """A model's reply, however it ended, so that its usage is always counted."""

    text: str
    ending: Literal["complete", "truncated", "refused", "failed"]
    """`failed` is a generation that broke off on the vendor's side and is worth sending again."""
    tokens: Tokens | None
    """None when the server reported no usage."""
    detail: str = ""
    """The vendor's own words for a refusal or a failure."""
    tier: str = ""
    """The service tier that the vendor says it billed, such as `flex` or `priority`."""
    charged_usd: float | None = None
    """The price of this reply, where the vendor states one."""
    mode: str = ""
    """How the reply was held to its form, such as `json_schema` or `grammar`."""
    warnings: tuple[str, ...] = ()
    """What the user should know about this seat."""


class Adapter(Protocol):
    """A connection to one model, shared by all threads of a run."""

    def send(self, request: Request) -> Completion:
        """Sends at most one request. Raises only Transient, FormatRefused, ProviderDown or Rejected."""

    def close(self) -> None: ...
