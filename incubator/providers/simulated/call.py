"""One request as a simulated model sees it: the quoted material, and its own dice."""

import json
import re
from contextlib import suppress
from hashlib import blake2b
from random import Random
from typing import Any, get_args

from pydantic import BaseModel

from incubator.providers.base import Request

Json = dict[str, Any]

_MATERIAL = re.compile(r'<(?:material|instruction) name="(\w+)">([^<]*)</')
_SEAT = re.compile(r"^Your seat: (.+)$", re.MULTILINE)


def dice(*seed: str) -> Random:
    """Python's own hash of a string changes from process to process; this does not."""
    digest = blake2b("\0".join(seed).encode(errors="surrogatepass"), digest_size=8).digest()
    return Random(int.from_bytes(digest))


class Call:
    """Material that is missing or of another shape reads as empty."""

    def __init__(self, seat: str, request: Request, reply_type: type[BaseModel]) -> None:
        self.dice = dice(seat, request.key, request.user)
        self.leniency = dice("leniency", seat).uniform(-0.7, 0.7)
        self._fields = reply_type.model_fields
        self._prompt = f"{request.system}\n{request.user}"
        self.material: Json = {}
        for name, quoted in _MATERIAL.findall(self._prompt):
            with suppress(ValueError):
                self.material[name] = json.loads(quoted)

    @property
    def role(self) -> str:
        found = _SEAT.search(self._prompt)
        return found[1].lower() if found else ""

    def fewest(self, field: str) -> int:
        """How many items the reply type demands in a list."""
        return max((getattr(rule, "min_length", 0) for rule in self._fields[field].metadata), default=0)

    def on_offer(self, field: str) -> list[str]:
        """The ids that the reply type allows in a field."""
        choices = get_args(self._fields[field].annotation)
        nested = [inner for choice in choices for inner in get_args(choice)]
        return [choice for choice in (*choices, *nested) if isinstance(choice, str)]


def record(holder: Json, name: str) -> Json:
    value = holder.get(name)
    return value if isinstance(value, dict) else {}


def records(holder: Json, name: str) -> list[Json]:
    value = holder.get(name)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(holder: Json, name: str) -> str:
    value = holder.get(name)
    return " ".join(value.split()) if isinstance(value, str) else ""


def texts(holder: Json, name: str) -> list[str]:
    value = holder.get(name)
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(item, str) and item.strip()]


def number(holder: Json, name: str) -> float:
    value = holder.get(name)
    return value if isinstance(value, int | float) else 0


def clip(words: str, limit: int) -> str:
    return words if len(words) <= limit else words[:limit].rsplit(" ", 1)[0].rstrip(",;:. ") + "..."
