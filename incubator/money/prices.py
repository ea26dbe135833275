"""What a provider's tokens cost: from the config, or else from the offline data of genai-prices."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from incubator.providers.vendors import address_of, is_this_machine
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Price, ProviderConfig, Settings

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

FLEX_SHARE = 0.5
_MILLION = 1_000_000
_CACHE_WRITE_MARKUP = 1.25
# OpenAI's addresses that keep data in one region, such as eu.api.openai.com.
_OPENAI_REGION, _REGIONAL_MARKUP = re.compile(r"(?<=^https://)[a-z]+\.(?=api\.openai\.com\b)", re.I), 1.1
# Prices change by the date and by the half hour, and no call outlasts a day.
_NEXT_DAY = [timedelta(minutes=30 * step) for step in range(49)]
_SNAPSHOT = re.compile(
    r"(?:-preview)?(?:[-@](?:latest|\d{4}-\d\d-\d\d|\d\d-\d\d|\d\d-\d{4}|\d{3,8}))?(?:-v\d+(?::\d+)?)?$"
)


@dataclass(frozen=True)
class Rates:
    """One model's prices. `at` is when the call is made, and defaults to now."""

    model: ModelInfo | None
    """None for what costs nothing, so that a free run never loads genai-prices."""
    markup: float = 1

    @property
    def free(self) -> bool:
        return self.worst_case(_MILLION, _MILLION) == 0

    def per_million(self) -> tuple[float, float]:
        """USD per million tokens in and out, now, for a prompt of ordinary length."""
        return self.cost(Tokens(input=1000)) * 1000, self.cost(Tokens(output=1000)) * 1000

    def dearest(self) -> tuple[float, float]:
        """USD per million tokens in and out that a reservation for a prompt of ordinary length covers."""
        return self.worst_case(1000, 0) * 1000, self.worst_case(0, 1000) * 1000

    def cost(self, tokens: Tokens, at: datetime | None = None) -> float:
        """USD for one call. Tiers go by the length of a call, so do not pass the sum of several."""
        return self.markup * _usd(self.model.get_prices(_utc(at)), tokens) if self.model else 0

    def worst_case(self, input_tokens: int, output_tokens: int, at: datetime | None = None) -> float:
        """The most that `cost` can be for a call within these counts, at any hour of the next day."""
        if self.model is None:
            return 0
        now = _utc(at)
        coming = [self.model.get_prices(now + ahead) for ahead in _NEXT_DAY]
        distinct = {id(prices): prices for prices in coming}
        return self.markup * max(
            _usd(prices, tokens)
            for prices in distinct.values()
            for tokens in _extremes(prices, input_tokens, output_tokens)
        )


def _usd(prices: ModelPrice, tokens: Tokens) -> float:
    from genai_prices import Usage

    # A server's counts need not add up. The parts are trusted only as far as their total.
    sent, received = max(tokens.input, 0), max(tokens.output, 0)
    written = min(max(tokens.cache_write, 0), sent)
    usage = Usage(
        input_tokens=sent,
        cache_write_tokens=written,
        cache_read_tokens=min(max(tokens.cached, 0), sent - written),
        output_tokens=received,
        output_reasoning_tokens=min(max(tokens.thinking, 0), received),
    )
    return float(prices.calc_price(usage)["total_price"])


def _extremes(prices: ModelPrice, most_in: int, most_out: int) -> Iterator[Tokens]:
    """The calls among which the dearest is: every token of one kind, at the top of each tier in reach."""
    starts = {tier.start for price in vars(prices).values() for tier in getattr(price, "tiers", ())}
    sizes = [most_in, *(start for start in starts if start < most_in)]
    for sent, thinking in product(sizes, (0, most_out)):
        for cached, written in ((0, 0), (sent, 0), (0, sent)):
            yield Tokens(input=sent, output=most_out, cached=cached, cache_write=written, thinking=thinking)


def _utc(moment: datetime | None) -> datetime:
    return moment.astimezone(UTC) if moment else datetime.now(UTC)


def rates_of(settings: Settings) -> dict[str, Rates | None]:
    """The rates of all that a run pays for: its seats, and the search service."""
    rates = {seat.name: rates_for(seat) for seat in settings.providers}
    if settings.search:
        rates[WEB_SEARCH] = _own_rates(requests_kcount=settings.search.worst_case_usd * 1000)
    return rates


def rates_for(config: ProviderConfig) -> Rates | None:
    """A seat's rates. None when its price is unknown, which is never the same as free."""
    if config.price is not None:
        return _configured(config.price)
    if config.type in ("local", "simulated"):
        return Rates(None)
    return _published(address_of(config).url, config.model.lower().removeprefix("models/"))


def tier_factor(service_tier: str, model: str) -> float:
    """What a service tier costs, as a multiple of the standard price."""
    if service_tier in ("priority", "fast", "ultrafast"):
        return 2.5 if "gpt-5.5" in model else 2
    return FLEX_SHARE if service_tier == "flex" else 1


def is_own_server(config: ProviderConfig) -> bool:
    """Whether a seat is at an address that is no known vendor's: a self-hosted model, or a gateway."""
    return bool(address := address_of(config).url) and _vendor_at(address) is None


def is_on_this_machine(config: ProviderConfig) -> bool:
    with suppress(ValueError):
        return is_this_machine(urlsplit(address_of(config).url).hostname or "")
    return False


def _vendor_at(address: str) -> Provider | None:
    from genai_prices.data import providers

    address = _OPENAI_REGION.sub("", address).lower()
    return next((vendor for vendor in providers if re.match(vendor.api_pattern, address)), None)


def _configured(price: Price) -> Rates:
    written = price.input * _CACHE_WRITE_MARKUP if price.cache_write is None else price.cache_write
    return _own_rates(
        input_mtok=price.input,
        output_mtok=price.output,
        cache_read_mtok=price.input if price.cached_input is None else price.cached_input,
        cache_write_mtok=written,
    )


def _own_rates(**usd: float) -> Rates:
    """Rates from the config, by genai-prices' names for them."""
    if not any(usd.values()):
        return Rates(None)
    from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice

    prices = ModelPrice(**{name: Decimal(str(amount)) for name, amount in usd.items()})
    return Rates(ModelInfo(id="configured", match=ClauseEquals("configured"), prices=prices))


@lru_cache(maxsize=256)
def _published(address: str, name: str) -> Rates | None:
    model = _find_model(address, name)
    if model is None:
        return None
    listed = [entry.prices for entry in model.prices] if isinstance(model.prices, list) else [model.prices]
    # The data has no token prices for free models, but none for routers and speech models either.
    priced = all(prices.input_mtok is not None and prices.output_mtok is not None for prices in listed)
    markup = _REGIONAL_MARKUP if _OPENAI_REGION.search(address) else 1
    return Rates(model, markup) if priced or model.id.endswith(":free") else None


def _find_model(address: str, name: str) -> ModelInfo | None:
    from genai_prices.data import providers
    from genai_prices.data_snapshot import find_provider_by_id

    if host := _vendor_at(address):
        vendors, named = [host], True
    else:
        # A proxy or a self-hosted server: only the id says whose model it is, as "gpt-5.5" and
        # "openai/gpt-5.5" both do.
        prefix, _, bare = name.rpartition("/")
        vendors = [vendor for vendor in providers if vendor.model_match and vendor.model_match.is_match(bare)]
        if prefix:
            vendors = [vendor for vendor in vendors if vendor is find_provider_by_id(providers, prefix)]
        name, named = bare, bool(prefix)
    spellings = (name, _SNAPSHOT.sub("", name, count=1))
    for vendor in vendors:
        model = vendor.find_model(name, all_providers=providers)
        if model and any(
            spelling == model.id.lower() or _names(model.match, spelling, aliases=named)
            for spelling in spellings
        ):
            return model
    return None


def _names(rule: MatchLogic, name: str, *, aliases: bool) -> bool:
    """Whether a rule accounts for the name up to its end.

    The data's rules are loose: "starts with x-flash" also matches a dearer "x-flash-max". `aliases`
    admits the text of such a rule itself, which is safe only where the vendor is known.
    """
    from genai_prices import types

    if not rule.is_match(name):
        return False
    match rule:
        case types.ClauseOr(parts) | types.ClauseAnd(parts):
            return any(_names(part, name, aliases=aliases) for part in parts)
        case types.ClauseRegex(pattern):
            found = re.search(pattern, name)
            return found is not None and found.end() == len(name)
        case types.ClauseStartsWith(text) | types.ClauseContains(text) | types.ClauseEndsWith(text):
            return aliases and name.endswith(text.lower())
    return True
