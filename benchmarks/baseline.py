"""The same calls through the same SDKs on plain threads, waiting for each step to end before the next."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from benchmarks.limit import Level, places
from incubator.errors import FormatRefused
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.schemas.settings import PipelineConfig, ProviderConfig
from incubator.schemas.steps import chain
from tests.support.loopback import Call

_REPLIES = {step.name: step.reply for step, _ in chain(PipelineConfig())}


def replay(calls: Sequence[Call], providers: Sequence[Mapping[str, Any]], cap: int) -> None:
    adapters = {entry["name"]: connect(ProviderConfig(**entry), timeout=600) for entry in providers}
    levels: dict[Level, list[Call]] = defaultdict(list)
    for call, (_, level) in zip(calls, places(calls), strict=True):
        levels[level].append(call)

    def send(call: Call) -> None:
        request = Request(
            call.id, call.step, call.system, call.user, _REPLIES[call.step], call.max_output_tokens
        )
        with suppress(FormatRefused):
            adapters[call.provider].send(request)
            return
        adapters[call.provider].send(request)

    with ThreadPoolExecutor(cap) as pool:
        for level in sorted(levels):
            list(pool.map(send, levels[level]))
    for adapter in adapters.values():
        adapter.close()
