"""Reading a server's JSON, in which any part may be missing or of the wrong type."""

import json
from typing import Any

from incubator.schemas.run import Tokens

_MOST_TOKENS = 1_000_000_000


def decode(content: bytes) -> Any:
    """The JSON in a body, or None. Google wraps an error in a list of one."""
    try:
        value = json.loads(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value[0] if isinstance(value, list) and value else value


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def items_at(value: Any, *path: str) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def count_at(value: Any, *path: str) -> int:
    found = dig(value, *path)
    return int(found) if type(found) in (int, float) and 0 < found < _MOST_TOKENS else 0


def amount_at(value: Any, *path: str) -> float | None:
    found = dig(value, *path)
    return float(found) if type(found) in (int, float) and 0 <= found < _MOST_TOKENS else None


def joined(parts: list[Any], kind: str, field: str = "text") -> str:
    return "".join(text_at(part, field) for part in parts if dig(part, "type") == kind)


def usage(*, prompt: int, output: int, cached: int, cache_write: int, thinking: int) -> Tokens | None:
    """A reply's token counts. None if the prompt's is zero, since such a server does not count."""
    if not prompt:
        return None
    cached = min(cached, prompt)
    return Tokens(
        input=prompt,
        # Thinking that exceeds the output was counted beside it.
        output=output + thinking if thinking > output else output,
        cached=cached,
        cache_write=min(cache_write, prompt - cached),
        thinking=thinking,
    )
