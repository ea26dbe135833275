"""One attempt at one search. Retrying, saving and the budget are the caller's."""

from datetime import UTC, datetime

from incubator.evidence.passages import may_be_a_namesake, passages_of
from incubator.evidence.simulated import simulated_results
from incubator.schemas.evidence import Query, Search, SearchConfig


def check_key(config: SearchConfig) -> None:
    """Sends nothing. Raises ProviderDown if the service's key is missing or unusable."""
    from incubator.providers.endpoint import read_key

    if config.key_variable:
        read_key(config.key_variable)


def search(config: SearchConfig, query: Query, *, timeout: float = 30) -> Search:
    """Raises Transient, ProviderDown or Rejected. Count the worst case for one that may be billed."""
    if config.type == "simulated":
        results, usd = simulated_results(query), 0.0
    else:
        from incubator.evidence import services
        from incubator.evidence.request import Client

        ask = {"tavily": services.tavily, "exa": services.exa, "searxng": services.searxng}[config.type]
        results, usd = ask(Client(config, timeout), query.text)
    found = passages_of(results, query, datetime.now(UTC).date())
    doubtful = [passage for passage in found if may_be_a_namesake(passage, query)]
    passages = [passage for passage in found if passage not in doubtful]
    return Search(service=config.type, query=query, passages=passages, set_aside=doubtful, usd=usd)
