"""One metered request: admitted by the gate, written down, sent once and settled."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache

from pydantic import BaseModel

from incubator.calls.context import CallContext
from incubator.errors import CallError, FormatRefused, RunStopped, Transient
from incubator.money.journal import Charge
from incubator.money.meter import Shortfall
from incubator.providers import pictures
from incubator.providers.base import Completion, Request
from incubator.providers.reply_schema import format_note

# What a vendor adds to a request: role markers and its own instructions for structured output.
FRAMING_TOKENS, CAPTION_TOKENS = 600, 20


@dataclass
class Sending:
    """The holder calls `send` at most once."""

    run: CallContext
    provider: str
    request: Request
    completion: Completion | None = None
    billed: bool = False
    usable: bool = False
    format_refused: bool = False
    seconds: float = 0

    def send(self) -> Completion:
        adapter = self.run.seats.adapter(self.provider)
        self.billed = True
        started = time.monotonic()
        try:
            self.completion = adapter.send(self.request)
        except CallError as error:
            self.billed = isinstance(error, Transient) and error.maybe_billed
            self.format_refused = isinstance(error, FormatRefused)
            raise
        finally:
            self.seconds = round(time.monotonic() - started, 3)
        for warning in self.completion.warnings:
            self.run.caveat(f"{self.provider}: {warning}")
        return self.completion


@contextmanager
def admitted(
    run: CallContext,
    provider: str,
    request: Request,
    ahead: int = 0,
    least_output: int | None = None,
    slot: ExitStack | None = None,
) -> Iterator[Sending]:
    """The last of a budget goes on a request with a lower output cap, down to `least_output`.

    With `slot`, the place at the gate is held until that is closed.
    """
    input_tokens = _most_input_tokens(request)
    if request.pictures:
        each = pictures.most_tokens(run.settings.provider(provider).model) + CAPTION_TOKENS
        input_tokens += each * len(request.pictures)

    def reserve(last_resort: bool) -> Charge | Shortfall:
        cap = max(request.max_output_tokens, run.meter.cap_needed(provider, request.step))
        least = (last_resort and least_output) or cap
        while True:
            reserved = run.meter.reserve(provider, request.key, request.step, input_tokens, cap)
            if isinstance(reserved, Charge) or cap <= least:
                return reserved
            cap = max(least, cap * 3 // 4)

    with ExitStack() as here:
        (slot or here).enter_context(run.shared_slot(provider))
        hold = (slot or here).enter_context(run.gate.admit(provider, ahead, reserve))
        committed = False
        with run.writing():
            if not run.gate.stop_reason:
                run.meter.commit(hold)
                committed = True
        if not committed:
            run.meter.cancel(hold)
            raise RunStopped(run.gate.stop_reason)
        sending = Sending(run, provider, replace(request, max_output_tokens=hold.max_output_tokens))
        try:
            yield sending
        finally:
            reply = sending.completion or Completion("", "failed", None)
            with run.writing():
                run.meter.settle(
                    hold,
                    reply.tokens,
                    billed=sending.billed,
                    usable=sending.usable,
                    seconds=sending.seconds,
                    format_refused=sending.format_refused,
                    cut_off=reply.ending == "truncated",
                    service_tier=reply.tier,
                    charged_usd=reply.charged_usd,
                )


def _most_input_tokens(request: Request) -> int:
    """No tokenizer makes more tokens than there are bytes."""
    text = (request.system + request.user).encode("utf-8", "replace")
    return len(text) + _schema_bytes(request.reply_type) + FRAMING_TOKENS


@lru_cache(maxsize=512)
def _schema_bytes(reply_type: type[BaseModel] | None) -> int:
    """The room for a reply's schema, which some servers get twice: as a format, and in the prompt."""
    return 2 * len(format_note(reply_type).encode()) if reply_type else 0
