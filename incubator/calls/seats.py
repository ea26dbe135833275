"""One adapter per provider, made on first use."""

import threading

from incubator.money.prices import rates_for
from incubator.providers import connect
from incubator.providers.base import Adapter
from incubator.schemas.settings import Settings


class Seats:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._adapters: dict[str, Adapter] = {}
        self._lock = threading.Lock()

    def adapter(self, provider: str) -> Adapter:
        """Raises ProviderDown when the provider's key or address is missing."""
        with self._lock:
            if provider not in self._adapters:
                config = self._settings.provider(provider)
                rates = rates_for(config)
                self._adapters[provider] = connect(
                    config,
                    timeout=self._settings.pipeline.call_timeout,
                    mock_latency=self._settings.mock_latency,
                    max_price=rates.dearest() if rates else None,
                )
            return self._adapters[provider]

    def close(self, only: str | None = None) -> None:
        """Calls in flight end at once. A later call connects again."""
        with self._lock:
            closing = [self._adapters.pop(name) for name in list(self._adapters) if only in (None, name)]
        for adapter in closing:
            adapter.close()
