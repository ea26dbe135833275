"""Adapters for the models. Each loads its libraries only when a provider of its type is seated."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from incubator.providers.base import Adapter
    from incubator.schemas.settings import ProviderConfig


def connect(
    config: ProviderConfig,
    *,
    timeout: float,
    mock_latency: float = 0,
    max_price: tuple[float, float] | None = None,
) -> Adapter:
    """Makes a provider's adapter, and sends nothing.

    `timeout` is the most seconds that one attempt at a hosted call may take in all. `max_price` is the USD
    per million tokens in and out that the budget reserves, which a router is told to stay within.
    Raises ProviderDown when the provider's key or address is missing or unusable.
    """
    match config.type:
        case "openai_responses":
            from incubator.providers.openai_responses import ResponsesAdapter

            return ResponsesAdapter(config, timeout, max_price)
        case "openai_compatible_chat":
            from incubator.providers.openai_chat import ChatAdapter

            return ChatAdapter(config, timeout, max_price)
        case "anthropic_messages":
            from incubator.providers.anthropic_messages import MessagesAdapter

            return MessagesAdapter(config, timeout, max_price)
        case "local":
            from incubator.providers.local import LocalAdapter

            return LocalAdapter(config)
        case "simulated":
            from incubator.providers.simulated import SimulatedAdapter

            return SimulatedAdapter(config, latency=mock_latency)
