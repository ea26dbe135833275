"""What each search service is sent, and how its reply reads."""

from typing import Any, NamedTuple

import httpx2

from incubator.errors import CallError, ProviderDown, Rejected, Transient
from incubator.evidence.passages import MAX_PASSAGES, Result
from incubator.providers.failures import complaint_in
from incubator.providers.payload import decode, dig, items_at, text_at
from incubator.providers.transport import Transport
from incubator.providers.vendors import read_key
from incubator.schemas.evidence import SearchConfig

# SearXNG rests an engine that blocked it for at least this long.
_ENGINE_REST_SECONDS = 180
MAX_REPLY_BYTES = 10_000_000
_EXA_MOST_CHARACTERS = 10_000

_NO_CREDIT = "Add credit or raise the account's limit"
_FIXES = {402: _NO_CREDIT, 432: _NO_CREDIT, 433: _NO_CREDIT, 403: "Check that the key may search"}
_SEARXNG_FIXES = {
    403: "Add json to search.formats in its settings.yml",
    429: "Set server.limiter to false in its settings.yml",
}


class Client:
    """Sends one request to a search service, and says what its failure means for the run."""

    def __init__(self, config: SearchConfig, timeout: float) -> None:
        self.config, self._timeout = config, timeout
        self._key = read_key(config.key_variable) if config.key_variable else ""

    def ask(self, method: str, **request: Any) -> dict[str, Any]:
        url = self.config.address
        try:
            transport = Transport(url, self._sign, self._timeout, MAX_REPLY_BYTES)
            with httpx2.Client(transport=transport, timeout=self._timeout, trust_env=False) as client:
                response = client.request(method, url, **request)
        except (httpx2.InvalidURL, ValueError):
            raise ProviderDown(self._said("check search.base_url.")) from None
        except Transient as error:
            raise Transient(
                self._said(str(error)), unreachable=error.unreachable, maybe_billed=error.maybe_billed
            ) from None
        reply = decode(response.content)
        if not response.is_success:
            raise self._failure(response, reply)
        # Tavily leaves `results` out when there are none.
        if isinstance(dig(reply, "results"), list) or (dig(reply, "query") and "results" not in reply):
            return dict(reply)
        raise Transient(
            self._said("the reply is not search results. Check search.base_url."), maybe_billed=True
        )

    def _sign(self, request: httpx2.Request) -> httpx2.Request:
        signed = httpx2.Request(request.method, request.url, headers=request.headers, stream=request.stream)
        if self.config.type == "exa":
            signed.headers["x-api-key"] = self._key
        elif self._key:
            signed.headers["authorization"] = f"Bearer {self._key}"
        return signed

    def _failure(self, response: httpx2.Response, reply: Any) -> CallError:
        status, key_variable = response.status_code, self.config.key_variable
        error = detail if isinstance(detail := dig(reply, "detail"), dict) else reply
        complaint = complaint_in(error, status, response.headers, response.text)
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


class Found(NamedTuple):
    results: list[Result]
    usd: float
    """A search that finds nothing is paid for too."""


def tavily(client: Client, query: str) -> Found:
    request = {
        "query": query,
        "search_depth": "basic",
        "max_results": MAX_PASSAGES,
        "include_raw_content": "text",
        "include_usage": True,
    }
    reply = client.ask("POST", json=request)
    results = _results(reply, "published_date", page="raw_content", snippet="content")
    return Found(results, client.config.worst_case_usd * (_amount(reply, "usage", "credits") or 1))


def exa(client: Client, query: str) -> Found:
    contents = {"text": {"maxCharacters": _EXA_MOST_CHARACTERS}}
    request = {"query": query, "type": "auto", "numResults": MAX_PASSAGES, "contents": contents}
    reply = client.ask("POST", json=request)
    results = _results(reply, "publishedDate", page="text")
    billed = _amount(reply, "costDollars", "total") if client.config.price is None else None
    return Found(results, billed or client.config.worst_case_usd)


def searxng(client: Client, query: str) -> Found:
    reply = client.ask("GET", params={"q": query, "format": "json"})
    results = _results(reply, "publishedDate", snippet="content")
    if not results and (failed := items_at(reply, "unresponsive_engines")):
        raise Transient(f"SearXNG's engines failed: {str(failed)[:200]}", retry_after=_ENGINE_REST_SECONDS)
    return Found(results, client.config.worst_case_usd)


def _results(reply: Any, published: str, *, page: str = "", snippet: str = "") -> list[Result]:
    """The arguments are the service's names for a result's date, its page's text and its extract."""
    results = []
    for found in items_at(reply, "results"):
        whole = page and text_at(found, page)
        text = whole or (snippet and text_at(found, snippet))
        url, title = text_at(found, "url"), text_at(found, "title")
        results.append(Result(url, title, text, text_at(found, published), is_snippet=not whole))
    return results


def _amount(reply: Any, *path: str) -> float | None:
    found = dig(reply, *path)
    return float(found) if type(found) in (int, float) and 0 < found < 1000 else None
