"""Turns validation errors into lines that name the place and the fix. Values are never echoed."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from incubator.config.document import Place, shown
from incubator.config.options import flag_of
from incubator.errors import ConfigError
from incubator.schemas.section import may_be_a_key

MAX_LISTED = 20

_FLAGS_ONLY = ("ideas", "out", "use_mock", "local_model", "skip_preflight")
_WHOLE_NUMBER = "must be a whole number, such as 4."
_NUMBER = "must be a number, such as 25 or 12.5, with no comma."
_IN_PLAIN_WORDS = {
    "missing": "is missing. Add it.",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float", "int_parsing_size"), _WHOLE_NUMBER),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), _NUMBER),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false."),
    "list_type": "must be a list, as in [a, b] or lines that start with a dash.",
    "string_type": "must be text. Put quotes around it if it holds a colon or a bracket.",
    "string_unicode": "holds bytes that are not text. Type it again.",
    "string_pattern_mismatch": "must be one line of 1 to 80 characters, without < or >.",
    "greater_than": "must be above {gt:,.0f}.",
    "greater_than_equal": "must be at least {ge:,.0f}.",
    "less_than_equal": "must be at most {le:,.0f}.",
    "string_too_long": "must be at most {max_length:,} characters long.",
    "string_too_short": "is empty. Fill it in.",
    "too_short": "is empty. Name at least one, or leave it out.",
    "too_long": "must list at most {max_length:,}.",
}

M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], data: object, where: Callable[[Place], str]) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = [f"{where(detail['loc'])}: {_explain(model, detail)}" for detail in error.errors()]
    raise refusal(problems)


def refusal(problems: list[str]) -> ConfigError:
    if len(problems) == 1:
        return ConfigError(problems[0])
    listed = "".join(f"\n- {problem}" for problem in problems[:MAX_LISTED])
    more = f"\n- and {len(problems) - MAX_LISTED} more" if len(problems) > MAX_LISTED else ""
    return ConfigError(f"{len(problems)} problems:{listed}{more}")


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = list(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."


def dotted(place: Place) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{_key_shown(part)}" for part in place)
    return "".join(parts).lstrip(".")


def _key_shown(key: str) -> str:
    """With no space after the colon, YAML takes the value for part of the key."""
    return shown(key.partition(":")[0])


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    place = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return f"unknown key. {_about_unknown_key(model, place)}"
    if detail["type"] in ("model_type", "dict_type"):
        needed = [
            name for name, field in _section_at(model, place).model_fields.items() if field.is_required()
        ]
        return "must be a set of `key: value` lines" + (f", with {', '.join(needed)}." if needed else ".")
    if words := _IN_PLAIN_WORDS.get(detail["type"]):
        return words.format(**detail.get("ctx", {}))
    return detail["msg"].removeprefix("Value error, ").replace("Input should", "must").rstrip(".") + "."


def _about_unknown_key(model: type[BaseModel], place: Place) -> str:
    key = str(place[-1])
    if ":" in key:
        return "Put a space after the colon."
    if (key.endswith(("key", "token")) and not key.startswith("max")) or may_be_a_key(key):
        return "Keys never go in this file: put it in .env, and name the variable in api_key_env."
    if key in _FLAGS_ONLY:
        return f"This is no setting of the file: give {flag_of(key)} on the command line."
    here = _section_at(model, place[:-1])
    for name, field in (*here.model_fields.items(), *model.model_fields.items()):
        if (section := _model_in(field.annotation)) and key in section.model_fields:
            return f"Move it under `{name}:`."
    if key in model.model_fields:
        return "Move it to the top level, with no indentation."
    return suggestion(key, here.model_fields)


def _section_at(model: type[BaseModel], place: Place) -> type[BaseModel]:
    for part in place:
        if isinstance(part, str):
            model = _model_in(model.model_fields[part].annotation) or model
    return model


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
