"""The form of request that a server accepts, learnt from what it refuses."""

import re
import threading
from dataclasses import dataclass
from typing import Literal

from incubator.providers.base import Request
from incubator.providers.failures import Complaint

Format = Literal["json_schema", "json_object", "plain"]

_SMALLEST_CAP = 256
_FORMAT = re.compile(
    r"response[_ ]?(format|mime)|text\.format|output_(config|format)|schema|json[_ ](object|mode)"
    r"|structured output|grammar|guided[_ ]|handle the requested parameters"
    # All that Gemini says of a schema it finds too complex.
    r"|request contains an invalid argument",
    re.IGNORECASE,
)
_CAP = re.compile(r"max_?(output_?|completion_|new_)?tokens", re.IGNORECASE)
_UNSUPPORTED = re.compile(
    r"unsupported|not (supported|permitted|implemented)|unrecogni[sz]ed|unknown|unexpected", re.IGNORECASE
)
_TOO_LARGE = re.compile(
    r"too (large|high|big)|exceed|at most|less than|range|maximum|above|<=", re.IGNORECASE
)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,3}(?:,\d{3})+(?!\d)|(?<![\w.-])\d{3,9}(?![\w-])")
_CONTEXT = re.compile(r"context[ _](length|limit|window|size)", re.IGNORECASE)
_WINDOW = re.compile(r"(?:context length (?:is|of)|\+ \d+ >) (\d{1,9})")
_PROMPT = re.compile(r"\b(\d{1,9}) (?:input tokens|in the messages|of text input|tokens from the input|\+ )")


@dataclass(frozen=True)
class Form:
    format: Format
    cap_field: str
    cap: int


class Forms:
    """Shared by a provider's threads.

    A step is taken from the form that was refused, so ten calls refused at once take it once. No step
    is ever undone, so sending again always comes to an end. The cap is never raised or left out.
    """

    def __init__(self, formats: tuple[Format, ...], cap_fields: tuple[str, ...]) -> None:
        self._formats = formats
        self._cap_fields = cap_fields
        self._format = self._cap_field = 0
        self._model_cap: int | None = None
        self._room: dict[str, int] = {}
        self._lock = threading.Lock()

    def current(self, request: Request) -> Form:
        with self._lock:
            caps = (request.max_output_tokens, self._model_cap, self._room.get(request.key))
            return Form(
                self._formats[self._format] if request.reply_type else "plain",
                self._cap_fields[self._cap_field],
                min(cap for cap in caps if cap is not None),
            )

    def step_down(self, request: Request, refused: Form, complaint: Complaint) -> bool:
        """True if the complaint is about the form, and there is another form to try."""
        said = f"{complaint.message} {complaint.codes}"
        about_request = complaint.status in (400, 422) or "requested parameters" in said
        if not (about_request or (complaint.status in (500, 501) and _UNSUPPORTED.search(said))):
            return False
        with self._lock:
            if _CONTEXT.search(said) and (room := _room_left(said)) is not None:
                if not _SMALLEST_CAP <= room < refused.cap:
                    return False
                self._room[request.key] = room
            elif _CAP.search(said) and _TOO_LARGE.search(said):
                if not (cap := _lower_cap(complaint.message, refused.cap)):
                    return False
                self._model_cap = min(cap, self._model_cap or cap)
            elif refused.cap_field in said and _UNSUPPORTED.search(said):
                if refused.cap_field == self._cap_fields[-1]:
                    return False
                self._cap_field = max(self._cap_field, self._cap_fields.index(refused.cap_field) + 1)
            elif refused.format != "plain" and _FORMAT.search(said):
                self._format = max(self._format, self._formats.index(refused.format) + 1)
            else:
                return False
        return True


def _room_left(message: str) -> int | None:
    """What the context window leaves for the reply to this one prompt."""
    window, prompt = _WINDOW.search(message), _PROMPT.search(message)
    return int(window[1]) - int(prompt[1]) if window and prompt else None


def _lower_cap(message: str, refused: int) -> int | None:
    """The maximum that the message names, or else half the cap."""
    numbers = [int(number.replace(",", "")) - ("exclusive" in message) for number in _NUMBER.findall(message)]
    named = [number for number in numbers if _SMALLEST_CAP <= number < refused - ("exclusive" in message)]
    if named:
        return max(named)
    # A prompt that fills the window says nothing about the model's maximum.
    return refused // 2 if refused >= 4096 and not _CONTEXT.search(message) else None
