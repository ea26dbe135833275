"""Reads a model's reply when it has exactly one meaning, and says what is wrong when it does not."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from incubator.errors import InvalidReply
from incubator.providers.base import MAX_REPLY_BYTES
from incubator.providers.reader_coerce import asked_fields, coerce, field_name, sole_list
from incubator.providers.reader_scan import THINKING_NAMES, Piece, find_pieces

M = TypeVar("M", bound=BaseModel)

MAX_MESSAGE_CHARS = 600
_MAX_FAULTS_SHOWN = 5
_MAX_COPIES = 20
_MAX_WRAPPERS = 3
_NOT_AN_ANSWER = frozenset({*THINKING_NAMES, "draft", "example"})
_SEVERAL = "The reply holds more than one candidate answer. Send exactly one JSON object."


def read_reply(text: str, reply_type: type[M]) -> M:
    """The one answer in a reply. Raises only InvalidReply, whose message can be shown to the model."""
    if len(text) > MAX_REPLY_BYTES or len(text.encode(errors="surrogatepass")) > MAX_REPLY_BYTES:
        raise InvalidReply(f"The reply is longer than {MAX_REPLY_BYTES:,} bytes. Send a shorter one.")
    first, *copies = _candidates(text, reply_type)
    if not copies:
        return _validate(first, reply_type)
    try:
        answer = _validate(first, reply_type)
        agree = all(_validate(copy, reply_type) == answer for copy in copies)
    except InvalidReply as fault:
        raise InvalidReply(_shorten(f"{_SEVERAL} {fault}")) from None
    if not agree:
        raise InvalidReply(_SEVERAL)
    return answer


def _candidates(text: str, reply_type: type[BaseModel]) -> list[object]:
    """Everything that was meant as the answer, valid or not. At least one."""
    pieces = find_pieces(text)
    if len(pieces) > 1:
        pieces = [piece for piece in pieces if _is_attempt(piece, reply_type)] or pieces[-1:]
    if not pieces or pieces[-1].maybe_draft:
        raise InvalidReply(
            "The reply holds no JSON outside its thinking. Send the answer as one JSON object."
        )
    found: list[object] = []
    for piece in pieces:
        if piece.fault:
            raise InvalidReply(_shorten(f"{piece.fault} Send exactly one complete JSON object."))
        for candidate in _unwrap(piece.value, reply_type, _MAX_WRAPPERS):
            found.append(candidate)
            if len(found) > _MAX_COPIES:
                raise InvalidReply(_SEVERAL)
    return found


def _is_attempt(piece: Piece, reply_type: type[BaseModel]) -> bool:
    """Tells an answer, however broken, from braces that are part of the prose."""
    return (
        piece.cut_off or _has_field(piece.value, reply_type) or bool(_any_key(reply_type).search(piece.text))
    )


@lru_cache(maxsize=1024)
def _any_key(reply_type: type[BaseModel]) -> re.Pattern[str]:
    names = list(asked_fields(reply_type))
    if listed := sole_list(reply_type):
        names += asked_fields(listed[1])
    spellings = "|".join(re.escape(name).replace("_", "[-_ ]?") for name in names)
    return re.compile(rf"""\b(?:{spellings})["'\u201d]?\s*+:""", re.IGNORECASE)


def _has_field(value: object, model: type[BaseModel]) -> bool:
    return isinstance(value, dict) and any(field_name(key, model) for key in value)


def _is_whole(value: object, model: type[BaseModel]) -> bool:
    if not isinstance(value, dict):
        return False
    present = {field_name(key, model) for key in value}
    return all(name in present for name, field in asked_fields(model).items() if field.is_required())


def _unwrap(value: object, model: type[BaseModel], wrappers: int) -> Iterator[object]:
    listed = sole_list(model)
    if isinstance(value, list) and value and wrappers:
        if listed and not any(_has_field(item, model) for item in value):
            yield {listed[0]: value}
        else:
            for item in value:
                yield from _unwrap(item, model, wrappers - 1)
    elif isinstance(value, dict) and wrappers and _is_wrapper(value, model):
        yield from _unwrap(next(iter(value.values())), model, wrappers - 1)
    else:
        yield value
        if isinstance(value, dict) and _has_field(value, model):
            # An extra field is harmless unless it is a second answer.
            extras = (inner for key, inner in value.items() if not field_name(key, model))
            yield from (inner for inner in extras if _is_whole(inner, model))


def _is_wrapper(value: dict[str, object], model: type[BaseModel]) -> bool:
    if len(value) != 1:
        return False
    [(key, inner)] = value.items()
    if key.lower() in _NOT_AN_ANSWER:
        return False
    # The wrapper may share a field's name, as in {"decision": {"decision": "pass", ...}}.
    return _has_field(inner, model) or (isinstance(inner, dict | list) and not field_name(key, model))


def _validate(value: object, reply_type: type[M]) -> M:
    try:
        return reply_type.model_validate(coerce(value, reply_type))
    except ValidationError as error:
        raise InvalidReply(_describe(error)) from None


def _describe(error: ValidationError) -> str:
    """Names fields and rules only: the reply's own words are never echoed into the next prompt."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:_MAX_FAULTS_SHOWN]:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
        rule = fault["msg"].removeprefix("Value error, ").replace(" after validation", "")
        if fault["type"] == "model_type":
            rule = "Input should be a JSON object"
        faults.append(f"{path.lstrip('.')}: {rule}" if path else rule)
    if (more := error.error_count() - len(faults)) > 0:
        faults.append(f"and {more} more")
    return _shorten("; ".join(faults))


def _shorten(message: str) -> str:
    return message if len(message) <= MAX_MESSAGE_CHARS else message[: MAX_MESSAGE_CHARS - 3] + "..."
