"""Pictures in a prompt: how they are sent, and the most tokens that a vendor counts for one."""

import base64
from collections.abc import Callable
from math import ceil
from typing import Any

from incubator.providers.base import Request

LONGEST_SIDE = 1280
"""In pixels. No vendor refuses this size, and a slide's small print can be read at it."""
USUAL_TOKENS = 1200

# By each vendor's rule, for the dearest shape within that size. The first name in a model's id counts.
_MOST_TOKENS = {
    "claude": ceil(LONGEST_SIDE / 28) ** 2,
    "gemini": 2240,  # Its highest resolution.
    "4o-mini": 2833 + 6 * 5667,  # A base, and six tiles of 512 pixels.
    "gpt": ceil(1536 * 2.46),  # The most patches of 32 pixels, at the dearest multiplier.
    "": 4 * 1601,  # Llama's four tiles, the most that we found anywhere else.
}


def most_tokens(model: str) -> int:
    return next(tokens for name, tokens in _MOST_TOKENS.items() if name in model.lower())


def with_pictures(user: str, request: Request, text_type: str, block: Callable[[str], Any]) -> Any:
    """The user's turn: each picture under its number, and then the text. `block` takes base64."""
    parts = []
    for number, jpeg in enumerate(request.pictures, 1):
        parts += [{"type": text_type, "text": f"Picture {number}:"}, block(base64.b64encode(jpeg).decode())]
    return [*parts, {"type": text_type, "text": user}] if parts else user


def data_url(jpeg: str) -> str:
    return f"data:image/jpeg;base64,{jpeg}"
