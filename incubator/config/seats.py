"""Who is seated when the config names no providers."""

import os
from itertools import cycle, islice

from incubator.config.problems import validated
from incubator.providers.vendors import (
    ANTHROPIC,
    DEEPSEEK,
    GEMINI,
    OPENAI,
    OPENROUTER,
    VENDOR_OF_TYPE,
    Vendor,
)
from incubator.schemas.settings import ProviderConfig, ProviderType

SEATS = 4
DEFAULT_NAMES = ("openai", "anthropic", "deepseek", "gemini")
LOCAL_MODEL_VARIABLE = "INCUBATOR_LOCAL_MODEL"
# Small enough for a CPU, and a model this small cannot tell a repeat, and its comparisons
# are near coin tosses, which harm a ranking. Flags and the config file still win.
LOCAL_PRESET = {
    "ideas_per_provider": 2,
    "max_iterations": 1,
    "concurrency": 1,
    "novelty": False,
    "head_to_head": False,
}

_PERSONAS = {
    "operator": "You have run companies. You trust distribution, margins and what can ship this quarter.",
    "visionary": "You look for what becomes possible in five years, and accept risk for a large outcome.",
    "skeptic": "You have watched many startups fail. You look first for the assumption nobody tested.",
    "researcher": "You spend your days with customers. You trust observed behaviour over market reports.",
}


def _default_seat(vendor: Vendor, kind: ProviderType, model: str) -> ProviderConfig:
    return ProviderConfig(
        name=vendor.name,
        type=kind,
        model=model,
        base_url=None if kind in VENDOR_OF_TYPE else vendor.url,
        api_key_env=vendor.key_variable,
        base_url_env=vendor.url_variable,
    )


def vendors() -> list[ProviderConfig]:
    return [
        _default_seat(OPENAI, "openai_responses", "gpt-6.1-terra"),
        _default_seat(ANTHROPIC, "anthropic_messages", "claude-sonnet-5-5"),
        _default_seat(DEEPSEEK, "openai_compatible_chat", "deepseek-flash"),
        _default_seat(GEMINI, "openai_compatible_chat", "gemini-3.8-flash"),
        _default_seat(OPENROUTER, "openai_compatible_chat", "google/gemini-3.1-pro-preview"),
    ]


def keyed_vendors() -> list[ProviderConfig]:
    return [vendor for vendor in vendors() if os.environ.get(vendor.api_key_env or "", "").strip()]


def keyed_seats(keyed: list[ProviderConfig]) -> list[ProviderConfig]:
    """A seat for each vendor with a key. One or two vendors share four seats evenly."""
    if len(keyed) not in (1, 2):
        return keyed[:SEATS]
    seats = []
    for n, (vendor, persona) in enumerate(zip(islice(cycle(keyed), SEATS), _PERSONAS.values(), strict=True)):
        turn = n // len(keyed) + 1
        name = vendor.name if turn == 1 else f"{vendor.name}-{turn}"
        seats.append(vendor.model_copy(update={"name": name, "persona": persona}))
    return seats


def local_seats(model: str | None) -> list[ProviderConfig]:
    chosen = model or os.environ.get(LOCAL_MODEL_VARIABLE, "").strip() or "auto"
    source = "--local-model" if model else LOCAL_MODEL_VARIABLE
    seat = {"type": "local", "model": chosen}
    return [
        validated(ProviderConfig, seat | {"name": name, "persona": persona}, lambda _: source)
        for name, persona in islice(_PERSONAS.items(), 3)
    ]


def simulated_seats() -> list[ProviderConfig]:
    return [ProviderConfig(name=name, type="simulated", model=f"simulated-{name}") for name in DEFAULT_NAMES]
