"""One HTTP request to a search service, and what its failure means for the run."""

import time
from typing import Any
from urllib.parse import urlsplit

import httpx

from incubator.errors import CallError, ProviderDown, Rejected, Transient
from incubator.providers.endpoint import read_key
from incubator.providers.failures import complaint_in
from incubator.providers.payload import decode, dig
from incubator.providers.transport import is_this_machine
from incubator.schemas.evidence import SearchConfig

MAX_REPLY_BYTES = 10_000_000

_NO_CREDIT = "Add credit or raise the account's limit"
_FIXES = {402: _NO_CREDIT, 432: _NO_CREDIT, 433: _NO_CREDIT, 403: "Check that the key may search"}
_SEARXNG_FIXES = {
    403: "Add json to search.formats in its settings.yml",
    429: "Set server.limiter to false in its settings.yml",
}


class Client:
    def __init__(self, config: SearchConfig, timeout: float) -> None:
        self.config, self._timeout = config, timeout
        self._key = read_key(config.key_variable) if config.key_variable else ""

    def ask(self, method: str, **request: Any) -> dict[str, Any]:
        name = self.config.type
        try:
            response, content = self._send(method, request)
        except (httpx.InvalidURL, ValueError, ImportError):
            raise ProviderDown(f"{name}: check search.base_url, and any proxy variable.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Transient(
                self._said(f"cannot reach {self.config.address}: {error}"), unreachable=True
            ) from None
        except httpx.HTTPError as error:
            raise Transient(f"{name}: no whole reply ({type(error).__name__}).", maybe_billed=True) from None
        reply = decode(content)
        if not response.is_success:
            raise self._failure(response, reply, content)
        # Tavily leaves `results` out when there are none.
        if isinstance(dig(reply, "results"), list) or (dig(reply, "query") and "results" not in reply):
            return dict(reply)
        raise Transient(f"{name}: the reply is not search results. Check search.base_url.", maybe_billed=True)

    def _send(self, method: str, request: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        # Uncompressed, so that the limit holds for what is kept in memory.
        headers = {"accept-encoding": "identity"}
        if self._key:
            is_exa = self.config.type == "exa"
            headers |= {"x-api-key": self._key} if is_exa else {"authorization": f"Bearer {self._key}"}
        url, deadline, content = self.config.address, time.monotonic() + self._timeout, bytearray()
        by_proxy = not is_this_machine(urlsplit(url).hostname or "")
        with (
            httpx.Client(timeout=self._timeout, follow_redirects=False, trust_env=by_proxy) as client,
            client.stream(method, url, headers=headers, **request) as response,
        ):
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise Transient(
                        self._said(f"the reply is over {MAX_REPLY_BYTES:,} bytes."), maybe_billed=True
                    )
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("the reply trickles")
        return response, bytes(content)

    def _failure(self, response: httpx.Response, reply: Any, content: bytes) -> CallError:
        status, key_variable = response.status_code, self.config.key_variable
        error = detail if isinstance(detail := dig(reply, "detail"), dict) else reply
        complaint = complaint_in(error, status, response.headers, content.decode(errors="replace"))
        said = f"HTTP {status}: {complaint.message}"
        if status < 400:
            return ProviderDown(self._said("it redirects. Set search.base_url to the final address."))
        fixes = {
            401: f"Check the key in {key_variable}" if key_variable else "Name a key with search.api_key_env",
            **dict.fromkeys((404, 405, 410), "Check search.base_url"),
            **(_SEARXNG_FIXES if self.config.type == "searxng" else _FIXES),
        }
        if status in fixes:
            return ProviderDown(self._said(f"{fixes[status]}. {said}"))
        if status in (408, 429) or status >= 500:
            return Transient(
                self._said(said),
                retry_after=complaint.retry_after,
                rate_limited=status == 429,
                maybe_billed=status in (504, 524),
            )
        return Rejected(self._said(said))

    def _said(self, message: str) -> str:
        """A server may repeat the key that it refuses."""
        safe = message.replace(self._key, "[hidden]") if self._key else message
        return f"{self.config.type}: {' '.join(safe.split())[:300]}"
