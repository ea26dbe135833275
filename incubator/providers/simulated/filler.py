"""Fills any reply type from its schema, for a step that has no writer of its own."""

from random import Random
from typing import Any

from pydantic import BaseModel, ValidationError

from incubator.providers.reply_schema import Schema, strict_schema
from incubator.providers.simulated.call import Json
from incubator.providers.simulated.concept import LABEL

_TRIES = 100


def fill(reply_type: type[BaseModel], dice: Random) -> Json:
    """A schema cannot state a rule between fields, so it draws until the reply type is content."""
    for _ in range(_TRIES):
        reply: Json = _value(strict_schema(reply_type), "reply", dice)
        try:
            reply_type.model_validate(reply)
        except ValidationError:
            continue
        break
    return reply


def _value(schema: Schema, name: str, dice: Random) -> Any:
    if "enum" in schema:
        return dice.choice(schema["enum"])
    if "anyOf" in schema:
        return _value(dice.choice(schema["anyOf"]), name, dice)
    match schema.get("type"):
        case "object":
            return {field: _value(part, field, dice) for field, part in schema.get("properties", {}).items()}
        case "array":
            least = schema.get("minItems", 1)
            count = dice.randint(least, schema.get("maxItems", least + 2))
            return [_value(schema.get("items", {}), name, dice) for _ in range(count)]
        case "integer" | "number":
            low: Any = schema.get("minimum", schema.get("exclusiveMinimum", 0))
            high: Any = schema.get("maximum", schema.get("exclusiveMaximum", low + 10))
            drawn = dice.uniform(low, high)
            return round(drawn) if schema["type"] == "integer" else round(drawn, 2)
        case "boolean":
            return dice.random() < 0.5
        case "null":
            return None
    return f"{LABEL} A stand-in for the {name.replace('_', ' ')}."
