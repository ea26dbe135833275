"""What every section of the config has in common."""

import re
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from incubator.schemas.base import NotBoolean, Record

_KEY_LIKE = re.compile(r"\bsk-|AIza|[A-Za-z0-9]{24}|(?=[A-Za-z]{0,15}\d)[A-Za-z0-9]{16}")


def may_be_a_key(text: str) -> bool:
    """A vendor's prefix, or a longer run of letters and digits than a name would have."""
    return bool(_KEY_LIKE.search(text))


def _as_typed(value: object) -> object:
    """Takes "$25" and "25 USD" for 25."""
    return re.sub(r"(?i)^\$|(?:USD|\$)$", "", value.strip()).strip() if isinstance(value, str) else value


Count = Annotated[int, NotBoolean]
Amount = Annotated[float, Field(allow_inf_nan=False), NotBoolean, BeforeValidator(_as_typed)]


class Section(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: object) -> object:
        """An unknown key stays even when it is empty: YAML reads `{budget:5}` as one."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}
