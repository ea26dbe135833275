import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import ModelPrice, Tier, TieredPrices
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.money.prices import Rates, is_own_server, rates_for
from incubator.providers.endpoint import resolve
from incubator.schemas.run import Tokens
from incubator.schemas.settings import ProviderConfig

quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)

OPENAI = "https://api.openai.com/v1"
ANTHROPIC = "https://api.anthropic.com"
DEEPSEEK = "https://api.deepseek.com/v1"
GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai/"
OPENROUTER = "https://openrouter.ai/api/v1"
SELF_HOSTED = "http://localhost:11434/v1"
NOON = datetime(2026, 12, 25, 12, tzinfo=UTC)

CURRENT = [
    *((model, OPENAI) for model in ("gpt-5.5", "gpt-6.1-terra", "gpt-6.2-sol")),
    *((model, ANTHROPIC) for model in ("claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-4-5-20251001")),
    *((model, DEEPSEEK) for model in ("deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro")),
    *((model, GEMINI) for model in ("gemini-3.8-flash", "gemini-3.1-pro-preview")),
]
ROUTED = [("google/gemini-3.1-pro-preview", OPENROUTER), ("anthropic/claude-sonnet-5.5", OPENROUTER)]
# These charge per request, and for thinking apart from output.
UNUSUAL = [(model, "https://api.perplexity.ai") for model in ("sonar", "sonar-deep-research")]


def rates(model, base_url=None, type="openai_compatible_chat", **more):
    return rates_for(ProviderConfig(name="seat", type=type, model=model, base_url=base_url, **more))


@st.composite
def usages(draw):
    sent = draw(st.integers(0, 600_000) | st.sampled_from([200_000, 200_001, 272_000, 272_001]))
    received = draw(st.integers(0, 128_000))
    cached = draw(st.integers(0, sent))
    written, thinking = draw(st.integers(0, sent - cached)), draw(st.integers(0, received))
    return Tokens(input=sent, output=received, cached=cached, cache_write=written, thinking=thinking)


moments = st.integers(-200 * 48, 20 * 48).map(lambda half_hours: NOON + timedelta(minutes=30 * half_hours))
amounts = st.just(0) | st.floats(0.001, 1000)
configured = st.fixed_dictionaries(
    {"input": amounts, "output": amounts}, optional={"cached_input": amounts, "cache_write": amounts}
).map(lambda price: rates("any", SELF_HOSTED, price=price))
published = st.sampled_from(CURRENT + ROUTED + UNUSUAL).map(lambda seat: rates(*seat))


@quick
@given(st.sampled_from(CURRENT + ROUTED + UNUSUAL), usages(), moments)
def test_cost_agrees_with_the_librarys_own_sum(seat, tokens, at):
    model, address = seat
    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_write,
        output_reasoning_tokens=tokens.thinking,
    )
    expected = calc_price(usage, model, provider_api_url=address, genai_request_timestamp=at).total_price
    assert rates(model, address).cost(tokens, at) == pytest.approx(float(expected))


@quick
@given(configured | published, usages(), st.sampled_from([0, 1, 100_000]), moments, st.integers(0, 24))
def test_the_worst_case_is_never_below_the_cost(prices, tokens, slack, sent_at, hours):
    bound = prices.worst_case(tokens.input + slack, tokens.output + slack, sent_at)
    assert 0 <= prices.cost(tokens, sent_at + timedelta(hours=hours)) <= bound


@quick
@given(configured | published, st.builds(Tokens, **dict.fromkeys(Tokens.model_fields, st.integers(-5, 50))))
def test_counts_that_do_not_add_up_stay_within_the_bound(prices, tokens):
    assert 0 <= prices.cost(tokens) <= prices.worst_case(max(tokens.input, 0), max(tokens.output, 0))


def test_no_published_price_passes_its_worst_case():
    """Some prices fall with the length of a prompt, and some hold for only a few hours."""
    for model in (model for vendor in providers for model in vendor.models):
        if isinstance(model.prices, list):
            prices, tokens = Rates(model), Tokens(input=1000, output=1000)
            moments = (NOON + timedelta(minutes=minutes) for minutes in range(0, 24 * 60, 25))
            assert max(prices.cost(tokens, at) for at in moments) <= prices.worst_case(1000, 1000, NOON)
    falling = ModelPrice(input_mtok=TieredPrices(Decimal(9), [Tier(100, Decimal(1))]), output_mtok=Decimal(0))
    prices = Rates(replace(model, prices=falling))
    assert prices.worst_case(101, 0) == prices.cost(Tokens(input=100)) > prices.cost(Tokens(input=101))


def test_the_worst_case_is_the_peak_hour():
    prices, tokens = rates("deepseek-flash", DEEPSEEK), Tokens(input=1000, output=1000)
    by_hour = [prices.cost(tokens, NOON.replace(hour=hour)) for hour in range(24)]
    assert min(by_hour) < max(by_hour) == pytest.approx(prices.worst_case(1000, 1000, NOON))


def test_the_worst_case_sees_a_rise_tomorrow_but_not_next_week():
    prices, tokens = rates("gemini-3.8-flash", GEMINI), Tokens(input=1000, output=1000)
    eve, risen = NOON.replace(day=31), NOON.replace(year=2027)
    assert prices.cost(tokens, eve) == pytest.approx(prices.worst_case(1000, 1000, NOON))
    assert prices.cost(tokens, eve) < prices.cost(tokens, risen) <= prices.worst_case(1000, 1000, eve)


def test_the_worst_case_ignores_old_prices_and_tiers_out_of_reach():
    tokens = Tokens(input=1000, output=1000)
    for prices in (rates("o3", OPENAI), rates("gpt-5.5", OPENAI)):
        assert prices.worst_case(1000, 1000) == pytest.approx(prices.cost(tokens))


def test_a_configured_price_wins_and_never_understates_the_cache():
    tokens = Tokens(input=6_000_000, cached=2_000_000, cache_write=3_000_000, output=1_000_000, thinking=5)
    price = {"input": 2, "output": 10}
    assert rates("gpt-5.5", OPENAI, price=price).cost(tokens) == pytest.approx(2 + 4 + 7.5 + 10)
    price |= {"cached_input": 0, "cache_write": 3}
    assert rates("any", type="simulated", price=price).cost(tokens) == pytest.approx(2 + 0 + 9 + 10)


def test_free_seats_do_not_load_the_price_library():
    script = """
import sys
from incubator.money.prices import ProviderConfig, rates_for
rates_for(ProviderConfig(name="a", type="openai_responses", model="m", price={"input": 0, "output": 0})).free
rates_for(ProviderConfig(name="a", type="local", model="m")).free
sys.exit("genai_prices" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_only_what_is_known_to_cost_nothing_is_free():
    routed = next(vendor for vendor in providers if vendor.id == "openrouter").models
    assert rates(next(model.id for model in routed if model.id.endswith(":free")), OPENROUTER).free
    assert rates("gpt-5.5", type="local").free
    assert rates("gpt-5.5", type="simulated").free
    assert rates("llama", SELF_HOSTED, price={"input": 0, "output": 0}).free
    assert not rates("llama", SELF_HOSTED, price={"input": 0, "output": 1}).free


@pytest.mark.parametrize(("model", "address"), CURRENT)
def test_a_current_model_has_its_price_behind_a_proxy_too(model, address):
    assert not rates(model, address).free
    assert rates(model, "https://proxy.example/v1") == rates(model, address)


def test_other_spellings_find_the_same_price():
    assert rates("GPT-5.5", type="openai_responses") == rates("gpt-5.5", OPENAI)
    assert rates("openai/gpt-5.5", SELF_HOSTED) == rates("gpt-5.5", OPENAI)
    assert rates("models/gemini-3.8-flash", GEMINI) == rates("gemini-3.8-flash", GEMINI)
    sonnet = rates("claude-sonnet-5-5", ANTHROPIC)
    assert rates("claude-sonnet-5-5", type="anthropic_messages") == sonnet
    assert rates("anthropic/claude-sonnet-5.5", SELF_HOSTED) == sonnet


def test_the_address_in_the_environment_wins(monkeypatch):
    model = "deepseek/deepseek-v4-pro"
    monkeypatch.setenv("SEAT_URL", OPENROUTER)
    assert rates(model, SELF_HOSTED, base_url_env="SEAT_URL") == rates(model, OPENROUTER)
    monkeypatch.setenv("SEAT_URL", " ")
    assert rates(model, SELF_HOSTED, base_url_env="SEAT_URL") == rates("deepseek-v4-pro", DEEPSEEK)
    assert rates(model, OPENROUTER) != rates("deepseek-v4-pro", DEEPSEEK)


@pytest.mark.parametrize(
    ("kind", "vendor"), [("openai_responses", "OPENAI"), ("anthropic_messages", "ANTHROPIC")]
)
@pytest.mark.parametrize("key", [None, "OTHER_KEY"])
def test_a_seat_is_priced_where_its_calls_go(monkeypatch, kind, vendor, key):
    monkeypatch.setenv(key or f"{vendor}_API_KEY", "secret")
    monkeypatch.setenv(f"{vendor}_BASE_URL", SELF_HOSTED)
    seat = ProviderConfig(name="seat", type=kind, model="m", api_key_env=key)
    assert is_own_server(seat) == (resolve(seat).host == "localhost") == (key is None)


@pytest.mark.parametrize(
    ("model", "address"),
    [
        ("gpt-99", OPENAI),
        ("gpt-5-nano-pro", OPENAI),
        ("text-embedding-3-small", OPENAI),
        ("claude-haiku-4-5-fast", ANTHROPIC),
        ("claude-opus-4-10", ANTHROPIC),
        ("deepseek-v4-flash-max", DEEPSEEK),
        ("gemini-3.8-flash-ultra", GEMINI),
        ("gpt-5.5", DEEPSEEK),
        ("openrouter/auto", OPENROUTER),
        ("google/lyria-3-pro-preview", OPENROUTER),
        ("llama3.1:8b", SELF_HOSTED),
        ("deepseek-r1", SELF_HOSTED),
        ("deepseek-r1:8b", SELF_HOSTED),
        ("someone/gpt-5.5", SELF_HOSTED),
        ("my-claude-haiku-4-5", SELF_HOSTED),
    ],
)
def test_a_near_miss_is_unknown(model, address):
    assert rates(model, address) is None


@pytest.mark.parametrize("region", ["eu", "us"])
def test_openais_regional_addresses_cost_a_tenth_more(region):
    address = f"https://{region}.api.openai.com/v1"
    usual, regional = (rates("gpt-6.1-terra", url) for url in ("https://api.openai.com/v1", address))
    used = Tokens(input=1000, output=500, cached=200)
    assert regional.cost(used) == pytest.approx(1.1 * usual.cost(used))
    assert regional.worst_case(1000, 500) == pytest.approx(1.1 * usual.worst_case(1000, 500))
    assert not is_own_server(ProviderConfig(name="a", type="openai_responses", model="m", base_url=address))
