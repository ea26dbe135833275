"""The output cap that fits a server, learnt from the limits that its refusals name."""

import re

from incubator.providers.base import Request
from incubator.providers.reply_schema import format_note

_SMALLEST_CAP = 256
# Fewer than prose has, so that a guess at a prompt's size leaves room.
_CHARACTERS_PER_TOKEN = 3
_CAP = re.compile(r"max_?(output_?|completion_|new_)?tokens", re.IGNORECASE)
_TOO_LARGE = re.compile(
    r"too (large|high|big)|exceed|at most|less than|not be greater|range|maximum|above|<=",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![\w.-])\d{1,3}(?:,\d{3})+(?!\d)|(?<![\w.-])\d{3,9}(?![\w-])")
_CONTEXT = re.compile(r"context[ _](length|limit|window|size)", re.IGNORECASE)
_WINDOW = re.compile(r"(?:context length (?:is|of) |\+ \d+ > |max_model_len=(?:\w+=)?)(\d{1,9})")
_PROMPT = re.compile(r"\b(\d{1,9}) (?:input tokens|in the messages|of text input|tokens from the input|\+ )")


class Caps:
    """A cap is only ever lowered."""

    def __init__(self) -> None:
        self._model_cap: int | None = None
        self._window: int | None = None
        self._room: dict[str, int] = {}

    def fitting(self, request: Request) -> int:
        room = self._room.get(request.key)
        if self._window and not room:
            note = format_note(request.reply_type) if request.reply_type else ""
            prompt = len(request.system + request.user + note) // _CHARACTERS_PER_TOKEN
            room = max(self._window - prompt - 1, self._window // 4)
        return min(filter(None, (request.max_output_tokens, self._model_cap, room)))

    def lower(self, request: Request, refused: int, message: str) -> bool:
        """True if the message is about the cap or the context window, and a lower cap may fit."""
        if window := _WINDOW.search(message):
            self._window = int(window[1])
            return refused >= self._window or self._make_room(request, refused, self._window, message)
        if _CAP.search(message) and _TOO_LARGE.search(message) and (cap := _lower_cap(message, refused)):
            self._model_cap = min(cap, self._model_cap or cap)
            return True
        return False

    def _make_room(self, request: Request, refused: int, window: int, message: str) -> bool:
        prompt = _PROMPT.search(message)
        room = window - int(prompt[1]) if prompt else refused
        # Some servers stop counting at the first token too many, which says nothing of the prompt's size.
        if room >= refused - 1:
            room = refused // 2
        if room >= _SMALLEST_CAP:
            self._room[request.key] = room
        return room >= _SMALLEST_CAP


def _lower_cap(message: str, refused: int) -> int | None:
    """The maximum that the message names, or else half the cap."""
    numbers = [int(number.replace(",", "")) - ("exclusive" in message) for number in _NUMBER.findall(message)]
    named = [number for number in numbers if _SMALLEST_CAP <= number < refused - ("exclusive" in message)]
    if named:
        return max(named)
    # A prompt that fills the window says nothing about the model's maximum.
    return refused // 2 if refused >= 4096 and not _CONTEXT.search(message) else None
