"""Building blocks shared by every record."""

from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
)

PER_CALL = "x-per-call"
"""Marks, in a JSON schema, a choice whose options differ from call to call."""


class Record(BaseModel):
    # Validators are built on first use, which keeps start-up short.
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _whole_if_possible(value: float) -> int | float:
    return int(value) if value == int(value) else value


NotBoolean = BeforeValidator(_refuse_boolean)

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

# Models are asked for whole numbers, which grammars can bound. A 7.5 still has only one meaning.
Score = Annotated[
    float,
    Field(ge=1, le=10, allow_inf_nan=False),
    NotBoolean,
    PlainSerializer(_whole_if_possible),
    WithJsonSchema({"type": "integer", "minimum": 1, "maximum": 10}),
]
