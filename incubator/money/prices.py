"""What a provider's tokens cost: from the config, or else from the offline data of genai-prices."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Tokens
from incubator.schemas.settings import Price, ProviderConfig, Settings

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

_MILLION = 1_000_000
_CACHE_WRITE_MARKUP = 1.25
FLEX_SHARE = 0.5
# No call outlasts this, so a price change further ahead cannot reach a call that is sent now.
_LONGEST_CALL = timedelta(days=1)
# Keeps the bound above the cost when the two sums round differently.
_ROUNDING_MARGIN = 1 + 1e-12

_DEFAULT_VENDOR = {
    "openai_responses": ("OPENAI", "https://api.openai.com/v1"),
    "anthropic_messages": ("ANTHROPIC", "https://api.anthropic.com"),
}
_SNAPSHOT = re.compile(
    r"(?:-preview)?(?:[-@](?:latest|\d{4}-\d\d-\d\d|\d\d-\d\d|\d\d-\d{4}|\d{3,8}))?(?:-v\d+(?::\d+)?)?$"
)


class _Tier(NamedTuple):
    """USD per million tokens, for a whole call whose input is longer than `above`."""

    input: float
    cached: float
    cache_write: float
    output: float
    thinking: float
    per_call: float = 0
    above: int = -1


class _Period(NamedTuple):
    """Prices that hold from a date on, or during certain hours, or always."""

    tiers: tuple[_Tier, ...]
    since: date = date.min
    during: Callable[[datetime], bool] | None = None


@dataclass(frozen=True)
class Rates:
    """One model's prices. `at` is when the call is made, and defaults to now."""

    periods: tuple[_Period, ...]
    """Where several apply, the last one wins."""

    @property
    def free(self) -> bool:
        return self.worst_case(_MILLION, _MILLION) == 0

    def dearest(self) -> tuple[float, float]:
        """USD per million tokens in and out that a reservation for a prompt of ordinary length covers."""
        return self.worst_case(1000, 0) * 1000, self.worst_case(0, 1000) * 1000

    def cost(self, tokens: Tokens, at: datetime | None = None) -> float:
        """USD for one call. Tiers go by the length of a call, so do not pass the sum of several."""
        moment = _utc(at)
        periods = (
            period
            for period in reversed(self.periods)
            if period.since <= moment.date() and (period.during is None or period.during(moment))
        )
        # A server's counts need not add up. The parts are trusted only as far as their total.
        sent, received = max(tokens.input, 0), max(tokens.output, 0)
        written = min(max(tokens.cache_write, 0), sent)
        cached = min(max(tokens.cached, 0), sent - written)
        thinking = min(max(tokens.thinking, 0), received)
        tier = next(tier for tier in reversed(next(periods, self.periods[0]).tiers) if sent > tier.above)
        return (
            (sent - written - cached) * tier.input
            + cached * tier.cached
            + written * tier.cache_write
            + (received - thinking) * tier.output
            + thinking * tier.thinking
        ) / _MILLION + tier.per_call

    def worst_case(self, input_tokens: int, output_tokens: int, at: datetime | None = None) -> float:
        """The most that `cost` can be for a call within these counts, at any hour of the next day."""
        moment = _utc(at)
        today, horizon = moment.date(), (moment + _LONGEST_CALL).date()
        worst = 0.0
        for period in reversed(self.periods):
            if period.since > horizon and period is not self.periods[0]:
                continue
            for tier in period.tiers:
                if input_tokens > tier.above:
                    sent = input_tokens * max(tier.input, tier.cached, tier.cache_write)
                    received = output_tokens * max(tier.output, tier.thinking)
                    worst = max(worst, (sent + received) / _MILLION * _ROUNDING_MARGIN + tier.per_call)
            if period.during is None and period.since <= today:
                break  # It has replaced all earlier prices.
        return worst


def _utc(moment: datetime | None) -> datetime:
    return moment.astimezone(UTC) if moment else datetime.now(UTC)


def rates_of(settings: Settings) -> dict[str, Rates | None]:
    """For all that a run pays for: its seats, and the search service."""
    rates = {seat.name: rates_for(seat) for seat in settings.providers}
    if settings.search:
        flat = _Tier(0, 0, 0, 0, 0, per_call=settings.search.worst_case_usd)
        rates[WEB_SEARCH] = Rates((_Period((flat,)),))
    return rates


def rates_for(config: ProviderConfig) -> Rates | None:
    """None when the price is unknown, which is never the same as free."""
    if config.price is not None:
        return _configured(config.price)
    if config.type in ("local", "simulated"):
        return _configured(Price(input=0, output=0))
    return _published(_address(config), config.model.lower().removeprefix("models/"))


def tier_factor(service_tier: str, model: str) -> float:
    """What a service tier costs, as a multiple of the standard price."""
    if service_tier in ("priority", "fast", "ultrafast"):
        return 2.5 if "gpt-5.5" in model else 2
    return FLEX_SHARE if service_tier == "flex" else 1


def is_own_server(config: ProviderConfig) -> bool:
    """At an address that is no known vendor's: a self-hosted model, or a gateway."""
    return bool(address := _address(config)) and _vendor_at(address) is None


def _address(config: ProviderConfig) -> str:
    """Where the seat's calls go. The vendor's own key follows the vendor's own address variable."""
    address = os.environ.get(config.base_url_env or "", "").strip() or config.base_url or ""
    if not address and config.type in _DEFAULT_VENDOR:
        vendor, address = _DEFAULT_VENDOR[config.type]
        if config.api_key_env in (None, f"{vendor}_API_KEY"):
            address = os.environ.get(f"{vendor}_BASE_URL", "").strip() or address
    return address.lower()


def _vendor_at(address: str) -> Provider | None:
    from genai_prices.data import providers

    return next((vendor for vendor in providers if re.match(vendor.api_pattern, address)), None)


def _configured(price: Price) -> Rates:
    cached = price.input if price.cached_input is None else price.cached_input
    written = price.input * _CACHE_WRITE_MARKUP if price.cache_write is None else price.cache_write
    return Rates((_Period((_Tier(price.input, cached, written, price.output, price.output),)),))


@lru_cache(maxsize=256)
def _published(address: str, name: str) -> Rates | None:
    from genai_prices.types import ConditionalPrice, StartDateConstraint

    model = _find_model(address, name)
    if model is None:
        return None
    listed = model.prices if isinstance(model.prices, list) else [ConditionalPrice(prices=model.prices)]
    periods = []
    for entry in listed:
        # The data has no token prices for free models, but none for routers and speech models either.
        priced = entry.prices.input_mtok is not None and entry.prices.output_mtok is not None
        if not priced and not model.id.endswith(":free"):
            return None
        tiers, limit = _tiers(entry.prices), entry.constraint
        if isinstance(limit, StartDateConstraint):
            periods.append(_Period(tiers, since=limit.start_date))
        else:
            periods.append(_Period(tiers, during=limit.active if limit else None))
    return Rates(tuple(periods)) if periods else None


def _tiers(prices: ModelPrice) -> tuple[_Tier, ...]:
    from genai_prices.types import TieredPrices

    def rate(key: str, above: int, otherwise: float = 0) -> float:
        price = getattr(prices, key)
        if isinstance(price, TieredPrices):
            price = next((tier.price for tier in reversed(price.tiers) if tier.start <= above), price.base)
        return otherwise if price is None else float(price)

    def tier(above: int) -> _Tier:
        sent, received = rate("input_mtok", above), rate("output_mtok", above)
        return _Tier(
            input=sent,
            cached=rate("cache_read_mtok", above, sent),
            cache_write=rate("cache_write_mtok", above, sent),
            output=received,
            thinking=rate("output_reasoning_mtok", above, received),
            per_call=rate("requests_kcount", above) / 1000,
            above=above,
        )

    tiered = (price for price in vars(prices).values() if isinstance(price, TieredPrices))
    return tuple(map(tier, sorted({-1, *(step.start for price in tiered for step in price.tiers)})))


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
