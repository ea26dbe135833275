"""Gives a function the options as its keyword arguments, for Prefect, Typer and `help()` to read."""

from collections.abc import Callable, Iterable
from inspect import Parameter, Signature
from typing import Any


def keyword(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def signed(function: Callable[..., Any], like: Callable[..., Any], parameters: Iterable[Parameter]) -> Any:
    """`function` takes `**keywords`. It gets the name and the description of `like`."""
    signature = Signature(list(parameters))
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(function, attribute, getattr(like, attribute))
    function.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    vars(function)["__signature__"] = signature
    return function
