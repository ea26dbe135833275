"""Searches of the web: the config's `search:` section, what is asked, and what was found."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple

from pydantic import Field, field_validator

from incubator.schemas.base import Record
from incubator.schemas.ideas import Detail
from incubator.schemas.section import Amount, Section, may_be_a_key

SearchType = Literal["tavily", "exa", "searxng", "simulated"]
WEB_SEARCH = "web search"
"""Stands for the service where providers are named. No provider's name has a space."""
Topic = Literal["company", "rivals", "market"]
QUERIES_PER_DEAL, QUERIES_PER_IDEA = 3, 2


class _Defaults(NamedTuple):
    base_url: str
    api_key_env: str | None
    price: float


_DEFAULTS = {
    "tavily": _Defaults("https://api.tavily.com", "TAVILY_API_KEY", 0.008),
    "exa": _Defaults("https://api.exa.ai", "EXA_API_KEY", 0.007),
    "searxng": _Defaults("http://localhost:8888", None, 0),
    "simulated": _Defaults("", None, 0),
}


class SearchConfig(Section):
    type: SearchType
    api_key_env: str | None = None
    base_url: str | None = None
    price: Amount | None = Field(default=None, ge=0)
    """USD for one search, in place of the service's list price."""

    @property
    def address(self) -> str:
        base = self.base_url or _DEFAULTS[self.type].base_url
        return base.rstrip("/").removesuffix("/search") + "/search"

    @property
    def key_variable(self) -> str | None:
        return self.api_key_env or _DEFAULTS[self.type].api_key_env

    @property
    def worst_case_usd(self) -> float:
        """What the budget reserves for one attempt. Each request fixes the options that could cost more."""
        return _DEFAULTS[self.type].price if self.price is None else self.price

    @field_validator("type", mode="before")
    @classmethod
    def _in_any_case(cls, kind: object) -> object:
        return kind.strip().lower() if isinstance(kind, str) else kind

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and (not name.isidentifier() or may_be_a_key(name)):
            raise ValueError(
                "must be the name of an environment variable, such as TAVILY_API_KEY. "
                "Put the key itself in the environment or in .env"
            )
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[^\s/@?#][^\s@?#]*", url):
            raise ValueError(
                "must start with http:// or https://, name a host, and hold no password or query"
            )
        return url


class Query(Record):
    topic: Topic
    text: str
    """All that is sent: a name, a few keywords, or both."""
    name: str | None = None
    """The company's, where a page about another of that name could mislead."""
    website: str | None = None
    """The company's own host."""
    trade_words: list[str] = []
    """What a page about this business would say. They are not sent."""


class Passage(Record):
    url: str
    """Always http or https."""
    title: str
    text: str
    """One unbroken stretch, against which quotes are checked. It is material, never markup."""
    is_snippet: bool = False
    """The text is the service's extract or summary, so its words may not be the page's."""
    published: date | None = None
    """The service's estimate."""
    fetched: date


class Search(Record):
    """One search that was answered. A failed one raises, so no passages means that nothing was found."""

    service: SearchType
    query: Query
    fetched: date = Field(default_factory=lambda: datetime.now(UTC).date())
    passages: list[Passage]
    set_aside: list[Passage] = []
    """Nothing ties these to the company but its name, if that. They are for the user, never for a judge."""
    usd: float


class Lookup(Record):
    """A line of `evidence.jsonl`: one search about a deal or an idea, answered or not."""

    version: Literal[1] = 1
    subject_id: str
    """A deal_id or an idea_id."""
    query: Query
    found: Search | None = None
    failure: str | None = None
    """Why there is no answer, which is not the same as an answer with no passages."""


def latest_lookups(lookups: Iterable[Lookup]) -> list[Lookup]:
    """The latest result of each search, in an order that does not depend on timing."""
    latest = {(one.subject_id, one.query.topic): one for one in lookups}
    return [latest[key] for key in sorted(latest)]


def passages_in(lookups: Iterable[Lookup]) -> list[Detail]:
    """What a model is shown. A passage's label is its address, which a quote from it has as its `source`."""
    found = (passage for lookup in lookups if lookup.found for passage in lookup.found.passages)
    return list(dict.fromkeys(Detail(label=passage.url, value=passage.text) for passage in found))
