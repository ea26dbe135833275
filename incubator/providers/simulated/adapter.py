"""Answers each step of a run from word banks."""

import json
import threading
from collections.abc import Callable

from incubator.providers.base import Completion, Request
from incubator.providers.simulated import founder, judge, screener
from incubator.providers.simulated.call import Call, Json
from incubator.providers.simulated.filler import fill
from incubator.schemas.run import StepName, Tokens
from incubator.schemas.settings import ProviderConfig

_CHARS_PER_TOKEN = 4
_WRITERS: dict[StepName, Callable[[Call], Json]] = {
    "ideas": founder.ideas,
    "repeat_check": judge.repeat_check,
    "feedback": judge.feedback,
    "selection": founder.selection,
    "plan": founder.plan,
    "review": judge.review,
    "deliberation": judge.deliberation,
    "pitch": founder.pitch,
    "decision": judge.decision,
    "comparison": judge.comparison,
    "assessment": screener.assessment,
    "deal_comparison": screener.deal_comparison,
    "diligence": screener.diligence,
    "deal_decision": screener.deal_decision,
}


class SimulatedAdapter:
    """Keeps no state, so a request gets the same reply in any process and any order."""

    def __init__(self, config: ProviderConfig, latency: float = 0) -> None:
        self._seat = config.name
        self._latency = latency
        self._closed = threading.Event()

    def send(self, request: Request) -> Completion:
        if self._latency:
            self._closed.wait(self._latency)
        text = "ok"
        if request.reply_type is not None:
            call = Call(self._seat, request, request.reply_type)
            if write := _WRITERS.get(request.step):
                written = write(call)
                reply = {name: written[name] for name in request.reply_type.model_fields if name in written}
            else:
                reply = fill(request.reply_type, call.dice)
            text = json.dumps(reply, ensure_ascii=False)
        tokens = Tokens(
            input=_tokens(request.system + request.user),
            # A seat that was given a price must stay within what the budget reserved for it.
            output=min(_tokens(text), request.max_output_tokens),
        )
        return Completion(text, "complete", tokens, mode="simulated")

    def close(self) -> None:
        """Calls still in flight answer at once."""
        self._closed.set()


def _tokens(text: str) -> int:
    return len(text) // _CHARS_PER_TOKEN + 1
