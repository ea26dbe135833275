"""One adapter per provider, made on first use."""

import threading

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
                self._adapters[provider] = connect(
                    self._settings.provider(provider),
                    timeout=self._settings.pipeline.call_timeout,
                    mock_latency=self._settings.mock_latency,
                )
            return self._adapters[provider]

    def close(self) -> None:
        for adapter in self._adapters.values():
            adapter.close()
        self._adapters.clear()
