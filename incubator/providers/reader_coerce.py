"""Respells parsed JSON as a reply type expects it, wherever that cannot change the meaning.

Anything else is passed on as it came, for pydantic to refuse by name.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel
from pydantic.fields import FieldInfo

from incubator.errors import InvalidReply
from incubator.providers.reader_scan import same_json

MAX_LIST_ITEMS = 1000

_NOTHING = frozenset({"", "-", "n/a", "na", "none", "null", "not applicable"})
_NUMBER = re.compile(r"(-?\d{1,20}(?:\.\d{1,20})?)(?:\s*+(?:/|out of)\s*+(\d{1,20}))?", re.ASCII)
_SEPARATORS = str.maketrans("", "", "_- ")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Shape(NamedTuple):
    """What one field takes, worked out once from its annotation."""

    kind: Any
    nullable: bool = False
    options: tuple[object, ...] = ()
    item: "_Shape | None" = None
    needs_items: bool = False
    scale: float | None = None


def coerce(value: object, model: type[BaseModel]) -> object:
    return _record(value, model, "")


def field_name(key: str, model: type[BaseModel]) -> str | None:
    """The field that a key names, in any case and with any separators, as the schema calls it."""
    return key if key in _shapes(model) else _spellings(model).get(_fold(key))


@lru_cache(maxsize=1024)
def asked_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """A reply's fields, by the names that a model is asked for, which need not be the stored ones."""
    asked = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        asked[str(alias.choices[0] if isinstance(alias, AliasChoices) else alias or name)] = field
    return asked


@lru_cache(maxsize=1024)
def sole_list(model: type[BaseModel]) -> tuple[str, type[BaseModel]] | None:
    """The field and its item type, for a reply that is nothing but a list of records."""
    match list(_shapes(model).items()):
        case [(name, _Shape(item=_Shape(kind=kind)))] if _is_model(kind):
            return name, kind
    return None


@lru_cache(maxsize=1024)
def _shapes(model: type[BaseModel]) -> dict[str, _Shape]:
    return {name: _shape(field.annotation, field.metadata) for name, field in asked_fields(model).items()}


@lru_cache(maxsize=1024)
def _spellings(model: type[BaseModel]) -> dict[str, str]:
    """A prompt quotes earlier work under its stored names, so a model may answer with those."""
    stored = {_fold(own): name for own, name in zip(model.model_fields, asked_fields(model), strict=True)}
    return stored | {_fold(name): name for name in asked_fields(model)}


def _fold(key: str) -> str:
    return key.translate(_SEPARATORS).lower()


def _is_model(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _shape(annotation: Any, rules: Sequence[object]) -> _Shape:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        added = (rule for note in arguments[1:] for rule in getattr(note, "metadata", [note]))
        return _shape(arguments[0], [*rules, *added])
    if origin in (Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
        [present] = (argument for argument in arguments if argument is not NoneType)
        return _shape(present, rules)._replace(nullable=True)
    if origin is Literal:
        return _Shape(Literal, options=arguments)
    if origin is list:
        needs_items = any(getattr(rule, "min_length", None) for rule in rules)
        return _Shape(list, item=_shape(arguments[0], ()), needs_items=needs_items)
    return _Shape(annotation, scale=next(filter(None, (getattr(rule, "le", None) for rule in rules)), None))


def _respell(value: object, shape: _Shape, path: str) -> object:
    if shape.nullable and value not in shape.options and _says_nothing(value):
        return None
    if shape.kind is str:
        return _prose(value)
    if shape.options:
        return _option(value, shape.options)
    if shape.item:
        return _list(value, shape.item, shape.needs_items, path)
    if shape.kind in (float, int):
        return _number(value, shape.scale, path)
    if shape.kind is bool:
        return value.strip() if isinstance(value, str) else value
    return _record(value, shape.kind, f"{path}.") if _is_model(shape.kind) else value


def _record(value: object, model: type[BaseModel], prefix: str) -> object:
    if not isinstance(value, dict):
        return value
    shapes = _shapes(model)
    fields: dict[str, object] = {}
    for key, raw in value.items():
        name = field_name(key, model)
        # Beside the name that was asked for, a stored name is only an extra field.
        if name and not (name in value and key != name and key in model.model_fields):
            respelt = _respell(raw, shapes[name], prefix + name)
            if name in fields and not same_json(fields[name], respelt):
                raise InvalidReply(f"{prefix}{name}: Given twice with different values")
            fields[name] = respelt
    return fields


def _list(value: object, item: _Shape, needs_items: bool, path: str) -> object:
    if value is None or (not needs_items and _is_placeholder(value)):
        return []
    items = [value] if isinstance(value, str | dict) else value
    if not isinstance(items, list):
        return value
    if len(items) > MAX_LIST_ITEMS:
        raise InvalidReply(f"{path}: List should have at most {MAX_LIST_ITEMS} items")
    return [_respell(entry, item, f"{path}[{index}]") for index, entry in enumerate(items) if entry != ""]


def _is_placeholder(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().rstrip(".").lower() in _NOTHING)


def _says_nothing(value: object) -> bool:
    if isinstance(value, dict):
        return all(member == [] or _is_placeholder(member) for member in value.values())
    return value == [] or _is_placeholder(value)


def _prose(value: object) -> object:
    if isinstance(value, str):
        return _storable(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return str(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        parts = [part.strip() for part in value if part.strip()]
        # Items without their own punctuation would run into each other.
        leading = [f"{part};" if part[-1].isalnum() else part for part in parts[:-1]]
        return _storable(" ".join(leading + parts[-1:]))
    return value


def _storable(text: str) -> str:
    """PostgreSQL refuses NUL, and UTF-8 has no bytes for half of a surrogate pair."""
    if not text.isascii() and _SURROGATE.search(text):
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.replace("\0", "")


def _option(value: object, options: tuple[object, ...]) -> object:
    if value in options or type(value) not in (str, int):
        return value
    spelt = _storable(str(value)).strip()
    matches = [option for option in options if str(option).casefold() == spelt.casefold()]
    return matches[0] if len(matches) == 1 else spelt


def _number(value: object, scale: float | None, path: str) -> object:
    if not isinstance(value, str):
        return value
    written = _NUMBER.fullmatch(value.strip())
    # "4/5" is on another scale, and converting it would be a guess.
    if not written or (written[2] and int(written[2]) != scale):
        raise InvalidReply(f"{path}: Input should be one plain number")
    return float(written[1])
