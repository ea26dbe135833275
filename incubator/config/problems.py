"""Turns validation errors into lines that name the place and the fix. Values are never echoed."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from incubator.config.document import Place
from incubator.errors import ConfigError

MAX_LISTED = 20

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
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in place).lstrip(".")


def _explain(model: type[BaseModel], detail: ErrorDetails) -> str:
    place = detail["loc"]
    if detail["type"] == "extra_forbidden":
        return f"unknown key. {_about_unknown_key(model, place)}"
    if detail["type"] == "missing":
        return "is missing. Add it."
    if detail["type"] in ("model_type", "dict_type"):
        return "must be a set of `key: value` lines."
    return detail["msg"].removeprefix("Value error, ").replace("Input should", "should").rstrip(".") + "."


def _about_unknown_key(model: type[BaseModel], place: Place) -> str:
    key = str(place[-1])
    if key.lower() in ("api_key", "key", "token", "apikey"):
        return "Keys never go in this file: put it in .env, and name the variable in api_key_env."
    for part in place[:-1]:
        if isinstance(part, str):
            model = _model_in(model.model_fields[part].annotation) or model
    for name, field in model.model_fields.items():
        if (section := _model_in(field.annotation)) and key in section.model_fields:
            return f"Move it under `{name}:`."
    return suggestion(key, model.model_fields)


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
