"""The three clients against their stand-ins, and the config that names them."""

import ssl
from datetime import date

import httpx2
import pytest
from pydantic import ValidationError

from incubator.errors import ProviderDown, Rejected, Transient
from incubator.evidence import check_key, deal_queries, search, services
from incubator.schemas.evidence import Search, SearchConfig
from tests.support.search import FAULTS, KEY, KEY_VARIABLE, PAGE, SERVICES, SearchService

QUERIES = deal_queries("Hemlark", "It matches garment offcuts with small makers.")
MEANINGS = {
    "bad request": (Rejected, "HTTP 400"),
    "bad field": (Rejected, "Field required"),
    "bad key": (ProviderDown, f"Check the key in {KEY_VARIABLE}"),
    "forbidden": (ProviderDown, "Forbidden"),
    "plan limit": (ProviderDown, "Add credit.*your plan's limit"),
    "pay-as-you-go limit": (ProviderDown, "Add credit"),
    "no credits": (ProviderDown, "Add credit.*no more credits"),
    "key budget": (ProviderDown, "Add credit"),
    "team budget": (ProviderDown, "Add credit"),
    "json is off": (ProviderDown, "search.formats"),
    "limiter": (ProviderDown, "server.limiter"),
    "redirect": (ProviderDown, "redirects"),
    "rate limit": (Transient, "HTTP 429"),
    "engines failed": (Transient, "engines failed.*timeout"),
    "crash": (Transient, "HTTP 500"),
    "gateway timeout": (Transient, "HTTP 504"),
    "web page": (Transient, "not search results"),
    "cut off": (Transient, "connection to .* broke"),
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)


def ask(service, timeout=30, **config):
    return search(SearchConfig(**service.config | config), QUERIES[0], timeout=timeout)


@pytest.mark.parametrize(
    ("kind", "usd", "published"),
    [("tavily", 0.008, None), ("exa", 0.005, date(2026, 3, 4)), ("searxng", 0, date(2026, 3, 4))],
)
def test_a_search_gives_passages_and_its_cost(kind, usd, published):
    with SearchService(kind) as service:
        found, priced = ask(service), ask(service, price="$0.02")
    [passage] = found.passages
    assert (passage.url, passage.title, passage.text) == (PAGE["url"], PAGE["title"], PAGE["text"])
    assert (passage.published, passage.is_snippet) == (published, kind == "searxng")
    assert abs(passage.fetched - date.today()).days <= 1
    assert (found.usd, priced.usd) == (usd, 0.02) and usd <= SearchConfig(type=kind).worst_case_usd
    assert "makers" in found.query.trade_words and "makers" not in str(service.requests)
    assert Search.model_validate_json(found.model_dump_json()) == found


@pytest.mark.parametrize(("kind", "fault"), [(kind, fault) for kind in SERVICES for fault in FAULTS[kind]])
def test_each_failure_is_one_attempt_and_says_what_to_do(kind, fault):
    error, words = MEANINGS[fault]
    with SearchService(kind, fault) as service, pytest.raises(error, match=words) as raised:
        ask(service)
    assert len(service.requests) == 1 and KEY not in str(raised.value)
    if error is Transient:
        assert raised.value.maybe_billed == (fault in ("gateway timeout", "web page", "cut off"))
        assert raised.value.rate_limited == (fault == "rate limit")
        waits = {("tavily", "rate limit"): 7, ("searxng", "engines failed"): 180}
        assert raised.value.retry_after == waits.get((kind, fault))


def test_silence_and_a_huge_reply_may_be_billed_but_no_connection_is_not(monkeypatch):
    monkeypatch.setattr(services, "MAX_REPLY_BYTES", 100)
    with SearchService("exa", "hang") as service:
        with pytest.raises(Transient, match=r"within 0\.3 s") as silent:
            ask(service, timeout=0.3)
        service.script.clear()
        with pytest.raises(Transient, match="limit of 100 bytes") as huge:
            ask(service)
    with pytest.raises(Transient, match="Could not connect") as gone:
        ask(service)
    assert silent.value.maybe_billed and huge.value.maybe_billed
    assert gone.value.unreachable and not gone.value.maybe_billed


@pytest.mark.parametrize("reply", [{"query": "q"}, {"results": []}, {"results": [None, 3, {"url": 1}]}])
def test_nothing_found_is_paid_for(reply):
    with SearchService("tavily", (200, {}, reply)) as service:
        found = ask(service)
    assert (found.passages, found.usd) == ([], 0.008)


def test_a_search_trusts_the_certificates_that_model_calls_do(monkeypatch):
    system_store, used = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), []
    real = httpx2.HTTPTransport
    monkeypatch.setattr(httpx2, "create_ssl_context", lambda: system_store)
    monkeypatch.setattr(
        httpx2, "HTTPTransport", lambda **given: used.append(given["verify"]) or real(**given)
    )
    with SearchService("tavily") as service:
        ask(service)
    assert used == [system_store]


def test_a_summary_is_not_passed_off_as_the_page():
    result = {"url": PAGE["url"], "content": PAGE["text"], "raw_content": None}
    with SearchService("tavily", (200, {}, {"results": [result]})) as service:
        assert ask(service).passages[0].is_snippet


def test_a_missing_key_is_named_before_anything_is_sent(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE)
    with SearchService("exa") as service:
        for attempt in (lambda: ask(service), lambda: check_key(SearchConfig(**service.config))):
            with pytest.raises(ProviderDown, match=f"{KEY_VARIABLE} is empty"):
                attempt()
    assert not service.requests


def test_simulated_evidence_is_labelled_free_and_repeatable():
    for query in QUERIES:
        found = search(SearchConfig(type="simulated"), query)
        assert found == search(SearchConfig(type="simulated"), query) and found.usd == 0
        assert len(found.passages) == 2
        for passage in found.passages:
            assert passage.url.startswith("https://simulated.example/")
            assert passage.title.startswith("Simulated") and passage.text.startswith("Simulated")


def test_the_config_has_defaults():
    config = SearchConfig(type="Tavily")
    assert (config.address, config.key_variable) == ("https://api.tavily.com/search", "TAVILY_API_KEY")
    assert (
        SearchConfig(type="searxng", base_url="http://s.example/search/").address == "http://s.example/search"
    )


@pytest.mark.parametrize(
    "setting",
    [
        {"api_key_env": "tvly-dev-0123456789abcdef"},
        {"base_url": "s.example"},
        {"base_url": "https://me:secret@s.example"},
        {"price": -1},
        {"api_key": "x"},
    ],
)
def test_the_config_holds_no_secret_or_nonsense(setting):
    with pytest.raises(ValidationError):
        SearchConfig(type="tavily", **setting)
