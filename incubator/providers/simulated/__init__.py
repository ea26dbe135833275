"""Seeded stand-ins for real models. They call nothing, and their opinions mean nothing."""

import json
import threading

from incubator.providers.base import Completion, Request
from incubator.providers.pictures import USUAL_TOKENS
from incubator.providers.simulated.writer import Writer
from incubator.schemas.run import Tokens
from incubator.schemas.settings import ProviderConfig

_CHARACTERS_PER_TOKEN = 4
_SLIDE = "Simulated: a stand-in for what this slide says of the team, the market and its customers."


class SimulatedAdapter:
    """A simulated seat. It keeps no state, so a request gets the same reply in any process and order."""

    def __init__(self, config: ProviderConfig, latency: float = 0) -> None:
        self._seat = config.name
        self._latency = latency
        self._closed = threading.Event()

    def send(self, request: Request) -> Completion:
        if self._latency:
            self._closed.wait(self._latency)
        text = "ok"
        if request.pictures:
            numbers = range(1, len(request.pictures) + 1)
            text = json.dumps({"slides": [{"picture": n, "text": _SLIDE} for n in numbers]})
        elif request.reply_type:
            text = json.dumps(Writer(self._seat, request).reply(request.reply_type), ensure_ascii=False)
        tokens = Tokens(
            input=_tokens(request.system + request.user) + USUAL_TOKENS * len(request.pictures),
            # A seat that was given a price must stay within what the budget reserved for it.
            output=min(_tokens(text), request.max_output_tokens),
        )
        return Completion(text, "complete", tokens, mode="simulated")

    def close(self) -> None:
        """Calls still in flight answer at once."""
        self._closed.set()


def _tokens(text: str) -> int:
    return len(text) // _CHARACTERS_PER_TOKEN + 1
