"""One attempt at one search. Retrying, saving and the budget are the caller's."""

import hashlib
from datetime import UTC, datetime

from incubator.evidence.passages import Result, may_be_a_namesake, passages_of
from incubator.providers.vendors import read_key
from incubator.schemas.evidence import Query, Search, SearchConfig

_SIMULATED = {
    "company": (
        "A directory lists {name} as a young company that works on {trade}.",
        "A trade newsletter on {trade} could confirm {number} customers of {name}.",
    ),
    "rivals": (
        "Example Rival {number} sells a product for {trade} to large firms.",
        "Buyers of {trade} say that they mostly make do with spreadsheets.",
    ),
    "market": (
        "One estimate puts yearly spending on {trade} at ${number}0 million.",
        "A survey finds that spending on {trade} grew {number}% last year.",
    ),
}


def check_key(config: SearchConfig) -> None:
    """Raises ProviderDown if the service's key is missing or unusable. It sends nothing."""
    if config.key_variable:
        read_key(config.key_variable)


def search(config: SearchConfig, query: Query, *, timeout: float = 30) -> Search:
    """Searches once. Raises Transient, ProviderDown or Rejected; count one that may be billed in full."""
    if config.type == "simulated":
        results, usd = _simulated_results(query), 0.0
    else:
        from incubator.evidence import services

        ask = {"tavily": services.tavily, "exa": services.exa, "searxng": services.searxng}[config.type]
        results, usd = ask(services.Client(config, timeout), query.text)
    found = passages_of(results, query, datetime.now(UTC).date())
    doubtful = [passage for passage in found if may_be_a_namesake(passage, query)]
    passages = [passage for passage in found if passage not in doubtful]
    return Search(service=config.type, query=query, passages=passages, set_aside=doubtful, usd=usd)


def _simulated_results(query: Query) -> list[Result]:
    """Invented results. Each says so, and its address is on a domain reserved for examples."""
    digest = hashlib.sha256(query.text.encode(errors="replace")).digest()
    facts = {"name": query.name, "trade": ", ".join(query.trade_words[:3]) or "its trade"}
    return [
        Result(
            url=f"https://simulated.example/{query.topic}/{digest.hex()[:8]}-{place}",
            title=f"Simulated page {place} ({query.topic})",
            text=f"Simulated, not from the web: {sentence.format(number=2 + digest[place] % 30, **facts)}",
        )
        for place, sentence in enumerate(_SIMULATED[query.topic], 1)
    ]
