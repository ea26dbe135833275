"""The form of request that a server accepts, learnt from what it refuses or leaves unanswered."""

import re
import threading
from dataclasses import dataclass
from typing import Literal

from incubator.providers.base import Request
from incubator.providers.failures import Complaint
from incubator.providers.reply_schema import format_note
from incubator.schemas.settings import Effort, ProviderConfig

Format = Literal["json_schema", "json_object", "plain"]
Extra = Literal["flex", "standard_tier", "explicit_cache", "system_role"]

_FORMAT = re.compile(
    r"response[_ ]?(format|mime)|text\.format|output_(config|format)|schema|json[_ ](object|mode)"
    r"|structured output|grammar|guided[_ ]",
    re.IGNORECASE,
)
# All that OpenRouter and Gemini say of any part of a request that they cannot serve.
_VAGUE = re.compile(r"handle the requested parameters|request contains an invalid argument", re.IGNORECASE)
_UNSUPPORTED = re.compile(
    r"unsupported|not (supported|permitted|implemented)|unrecogni[sz]ed|unknown|unexpected|must alternate"
    r"|type is unavailable",
    re.IGNORECASE,
)
_THIS_SCHEMA = re.compile(r"(?<!json.)(?<!response.)schema|grammar|invalid json.schema", re.IGNORECASE)
_EFFORT = r"effort|reasoning|thinking"
_EXTRAS: dict[str, str] = {
    "flex": r"service.?tier|\bflex\b",
    "standard_tier": r"service.?tier",
    "explicit_cache": r"prompt_cache",
    "system_role": r"\b(system|developer)\W+(role|message|prompt|instruction)|\broles?\b",
}
_NEAREST_EFFORT: dict[Effort, Effort] = {"none": "low", "minimal": "low", "xhigh": "high", "max": "high"}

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


@dataclass(frozen=True)
class Form:
    """How one request is put: its reply format, its output cap and its options."""

    format: Format
    cap_field: str
    cap: int
    effort: Effort | None = None
    extras: tuple[Extra, ...] = ()

    @property
    def options(self) -> tuple[str, ...]:
        """What the request can do without."""
        return (self.effort, *self.extras) if self.effort else self.extras


class Forms:
    """The forms that one server may accept, shared by its provider's threads.

    A format or an option is `refused` when the server names it. It is `doubted` when it may be why a
    request failed, and is then left out unless it has ever brought an answer. A schema is refused for its
    reply type alone. A step is taken from the form that failed, so ten calls that fail at once take it once.
    """

    def __init__(
        self,
        config: ProviderConfig,
        formats: tuple[Format, ...],
        cap_fields: tuple[str, ...],
        extras: tuple[Extra, ...] = (),
    ) -> None:
        self._config = config
        self._formats = formats
        self._cap_fields = cap_fields
        self._extras: tuple[Extra, ...] = (*extras, "system_role")
        self._caps = Caps()
        self._refused: set[str] = set()
        self._refused_schemas: set[str] = set()
        self._calls_with_slow_grammar: set[str] = set()
        self._doubted: set[str] = set()
        self._proven: set[str] = {"plain"}
        self._calls_without_flex: set[str] = set()
        self._lock = threading.Lock()

    def current(self, request: Request) -> Form:
        """The form to try next. Preflight has too small a cap for effort, and too short a wait for flex."""
        with self._lock:
            out = self._refused | (self._doubted - self._proven)
            out |= {"json_schema"} if _reply_name(request) in self._refused_schemas else set()
            formats = self._formats if request.reply_type else ()
            effort = self._config.effort_for(bulk=request.bulk) if request.reply_type else None
            while effort and effort in out:
                effort = _NEAREST_EFFORT.get(effort)
            flex = self._config.flex and request.reply_type and request.key not in self._calls_without_flex
            extras: tuple[Extra, ...] = ("flex", *self._extras) if flex else self._extras
            return Form(
                next((name for name in formats if name not in out), "plain"),
                next(name for name in self._cap_fields if name not in out),
                self._caps.fitting(request),
                effort,
                tuple(name for name in extras if name not in out),
            )

    def note_reply(self, form: Form, *, blank: bool) -> None:
        with self._lock:
            self._proven.update(form.options)
            (self._doubted if blank else self._proven).add(form.format)

    def leave_flex(self, request: Request) -> None:
        with self._lock:
            self._calls_without_flex.add(request.key)

    def warnings(self, request: Request, form: Form) -> list[str]:
        """What the config asks for, and this form goes without."""
        found = []
        if request.reply_type and self._config.effort not in (None, form.effort):
            used = form.effort or "the model's default"
            found.append(f"The server refused effort: {self._config.effort}, so calls use {used}.")
        if request.reply_type and self._config.flex and "flex" not in form.extras:
            found.append("Flex was not available for some calls, which were sent at the standard price.")
        if form.format != "json_schema" and _reply_name(request) in self._refused_schemas:
            found.append(
                f"The server refused the schema of {request.step.replace('_', ' ')} replies, so it is given "
                "in the prompt instead. Replies are checked as before, and more may have to be asked again."
            )
        return found

    def step_down(self, request: Request, refused: Form, complaint: Complaint, *, unexplained: bool) -> bool:
        """True if the complaint may be about the form, and there is another form to try."""
        said = f"{complaint.message} {complaint.codes}"
        vague, unsupported = bool(_VAGUE.search(said)), bool(_UNSUPPORTED.search(said))
        if not (vague or complaint.status in (400, 422) or (complaint.status in (500, 501) and unsupported)):
            return False
        with self._lock:
            if self._caps.lower(request, refused.cap, said):
                return True
            if complaint.slow_grammar and request.key not in self._calls_with_slow_grammar:
                self._calls_with_slow_grammar.add(request.key)
                return True
            untried = [option for option in refused.options if option not in self._proven]
            named = [option for option in untried if re.search(_EXTRAS.get(option, _EFFORT), said, re.I)]
            if named:
                self._refused.add(named[0])
            elif unsupported and refused.cap_field in said and refused.cap_field != self._cap_fields[-1]:
                self._refused.add(refused.cap_field)
            elif refused.format != "plain" and (_FORMAT.search(said) or (vague and not untried)):
                if refused.format == "json_schema" and (_THIS_SCHEMA.search(said) or not unsupported):
                    self._refused_schemas.add(_reply_name(request))
                else:
                    self._refused.add(refused.format)
                self._acquit_options()
            elif untried and (vague or unexplained):
                self._doubted.add(untried[0])
            else:
                self._acquit_options()
                return False
        return True

    def _acquit_options(self) -> None:
        """Leaving them out did not help."""
        self._doubted.intersection_update(self._formats)


def _reply_name(request: Request) -> str:
    """Reply types that differ only in the ids on offer share a name."""
    return request.reply_type.__name__ if request.reply_type else ""


class Caps:
    """The output cap that fits a server, lowered to the limits that its refusals name."""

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
