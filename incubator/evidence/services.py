"""What each search service is sent, and how its reply reads."""

from typing import Any, NamedTuple

from incubator.errors import Transient
from incubator.evidence.passages import MAX_PAGE_CHARACTERS, MAX_PASSAGES, Result
from incubator.evidence.request import Client
from incubator.providers.payload import dig, items_at, text_at

# SearXNG rests an engine that blocked it for at least this long.
_ENGINE_REST_SECONDS = 180


class Answer(NamedTuple):
    results: list[Result]
    usd: float
    """An empty answer counts as paid."""


def tavily(client: Client, query: str) -> Answer:
    request = {
        "query": query,
        "search_depth": "basic",
        "max_results": MAX_PASSAGES,
        "include_raw_content": "text",
        "include_usage": True,
    }
    reply = client.ask("POST", json=request)
    results = _results(reply, "published_date", page="raw_content", snippet="content")
    return Answer(results, client.config.worst_case_usd * (_amount(reply, "usage", "credits") or 1))


def exa(client: Client, query: str) -> Answer:
    contents = {"text": {"maxCharacters": MAX_PAGE_CHARACTERS}}
    request = {"query": query, "type": "auto", "numResults": MAX_PASSAGES, "contents": contents}
    reply = client.ask("POST", json=request)
    results = _results(reply, "publishedDate", page="text")
    billed = _amount(reply, "costDollars", "total") if client.config.price is None else None
    return Answer(results, billed or client.config.worst_case_usd)


def searxng(client: Client, query: str) -> Answer:
    reply = client.ask("GET", params={"q": query, "format": "json"})
    results = _results(reply, "publishedDate", snippet="content")
    if not results and (failed := items_at(reply, "unresponsive_engines")):
        raise Transient(f"SearXNG's engines failed: {str(failed)[:200]}", retry_after=_ENGINE_REST_SECONDS)
    return Answer(results, client.config.worst_case_usd)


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
