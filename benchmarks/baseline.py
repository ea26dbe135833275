"""The same calls through the same SDKs on plain threads, waiting for each step to end before the next."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, cast

from pydantic import BaseModel

from benchmarks.limit import Level, places
from incubator.errors import FormatRefused
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.schemas.ideas import FeedbackReply, ideas_reply, selection_reply
from incubator.schemas.pitches import DecisionReply, PitchReply
from incubator.schemas.plans import PlanReply, ReviewReply
from incubator.schemas.run import StepName
from incubator.schemas.settings import ProviderConfig
from tests.support.loopback import Call

_REPLIES: dict[str, type[BaseModel]] = {
    "ideas": ideas_reply(5),
    "feedback": FeedbackReply,
    "selection": selection_reply(("any",)),
    "plan": PlanReply,
    "review": ReviewReply,
    "pitch": PitchReply,
    "decision": DecisionReply,
}


def replay(calls: Sequence[Call], providers: Sequence[Mapping[str, Any]], cap: int) -> None:
    adapters = {entry["name"]: connect(ProviderConfig(**entry), timeout=600) for entry in providers}
    levels: dict[Level, list[Call]] = defaultdict(list)
    for call, (_, level) in zip(calls, places(calls), strict=True):
        levels[level].append(call)

    def send(call: Call) -> None:
        step = cast(StepName, call.step)
        request = Request(call.id, step, call.system, call.user, _REPLIES[step], call.max_output_tokens)
        with suppress(FormatRefused):
            adapters[call.provider].send(request)
            return
        adapters[call.provider].send(request)

    with ThreadPoolExecutor(cap) as pool:
        for level in sorted(levels):
            list(pool.map(send, levels[level]))
    for adapter in adapters.values():
        adapter.close()
