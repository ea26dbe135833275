"""A reply type as the JSON schema that each vendor accepts. Results are cached: do not change them."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from incubator.schemas.base import PER_CALL

Schema = dict[str, Any]

# Titles only cost tokens. Vendors differ on the others, and every reply is validated here anyway.
_LEFT_OUT = ("title", "default", "minLength", "maxLength", "$defs")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems")
_MOST_CHOICES = 20


@lru_cache(maxsize=1024)
def strict_schema(reply_type: type[BaseModel]) -> Schema:
    """Closed objects with every property required, and no references, which some servers cannot follow."""
    return _converted(reply_type, per_call_choices=True)


@lru_cache(maxsize=1024)
def anthropic_schema(reply_type: type[BaseModel]) -> Schema:
    """Anthropic refuses bounds. A short range becomes a choice, which it enforces; the rest is described.

    It also limits how many new schemas it compiles a minute, so a call's own ids are left to the reader.
    """
    return _unbounded(_converted(reply_type, per_call_choices=False))


@lru_cache(maxsize=1024)
def format_note(reply_type: type[BaseModel]) -> str:
    """Ends the system prompt where the server does not show the schema to the model."""
    schema = json.dumps(strict_schema(reply_type), ensure_ascii=False, separators=(",", ":"))
    return (
        "\n\n# Reply format\n\n"
        f"Reply with one JSON object and nothing else. It must be an instance of this JSON schema:\n{schema}"
    )


def _converted(reply_type: type[BaseModel], *, per_call_choices: bool) -> Schema:
    schema = reply_type.model_json_schema()
    schema.pop("description", None)
    return _strict(schema, schema.get("$defs", {}), per_call_choices)


def _strict(node: Schema, definitions: Schema, per_call_choices: bool) -> Schema:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    node = {key: value for key, value in node.items() if key not in (*_LEFT_OUT, "$ref")}
    if "const" in node:
        node["enum"] = [node.pop("const")]
    if node.pop(PER_CALL, False) and not per_call_choices:
        for option in node.get("anyOf", [node]):
            option.pop("enum", None)
            option.pop("const", None)
    if "properties" in node:
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    return _with_children(node, lambda child: _strict(child, definitions, per_call_choices))


def _unbounded(node: Schema) -> Schema:
    bounds = {key: node[key] for key in _BOUNDS if key in node}
    node = {key: value for key, value in node.items() if key not in bounds}
    if bounds.get("minItems") == 1:
        node["minItems"] = 1
    if node.get("type") == "integer" and bounds.keys() == {"minimum", "maximum"}:
        choices = range(bounds["minimum"], bounds["maximum"] + 1)
        if len(choices) <= _MOST_CHOICES:
            return node | {"enum": list(choices)}
    if bounds:
        told = ", ".join(f"{key}: {value}" for key, value in bounds.items())
        node["description"] = f"{node.get('description', '')} {{{told}}}".lstrip()
    return _with_children(node, _unbounded)


def _with_children(node: Schema, convert: Callable[[Schema], Schema]) -> Schema:
    if "properties" in node:
        node["properties"] = {name: convert(child) for name, child in node["properties"].items()}
    if "items" in node:
        node["items"] = convert(node["items"])
    if "anyOf" in node:
        node["anyOf"] = [convert(child) for child in node["anyOf"]]
    return node
