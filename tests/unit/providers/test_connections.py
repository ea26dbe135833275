"""Keys, addresses, deadlines and connections."""

import gzip
import logging
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from incubator.errors import ProviderDown, Transient
from incubator.providers import connect
from incubator.providers.base import MAX_REPLY_BYTES
from incubator.providers.endpoint import DUMMY_KEY, resolve
from incubator.schemas.settings import ProviderConfig
from tests.support.loopback import Loopback
from tests.support.loopback_seats import (  # noqa: F401
    PROTOCOLS,
    ask,
    raw,
    saying,
    seat_fixture,
    server_fixture,
)

every_protocol = pytest.mark.parametrize("name", PROTOCOLS)


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch):
    for variable in list(os.environ):
        if variable.startswith(("OPENAI_", "ANTHROPIC_")) or variable.lower().endswith("_proxy"):
            monkeypatch.delenv(variable)


@pytest.fixture
def vendor_settings(monkeypatch, server):
    for vendor in ("OPENAI", "ANTHROPIC"):
        for setting in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{vendor}_{setting}", f"vendor-{vendor}-{setting}")
        lines = "Authorization: Bearer vendor-a\nX-Api-Key: vendor-b\nX-Team: vendor-c"
        monkeypatch.setenv(f"{vendor}_CUSTOM_HEADERS", lines)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/vendor/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/vendor")


def config(kind="openai_responses", **fields):
    return ProviderConfig(name="a", type=kind, model="m", **fields)


@every_protocol
@pytest.mark.parametrize("keyless", [False, True])
def test_a_vendors_settings_reach_no_other_provider(server, seat, vendor_settings, name, keyless):
    seat(name, **({"api_key_env": None} if keyless else {})).send(ask())
    (call,) = server.calls
    assert call.provider == name
    assert call.key == (DUMMY_KEY if keyless else server.env([name]).popitem()[1])
    assert "vendor" not in str(call.headers)


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_vendors_settings_reach_its_own_account(server, seat, vendor_settings, name):
    seat(name, api_key_env=None, base_url=None).send(ask())
    (call,) = server.calls
    assert (call.provider, call.key) == ("vendor", f"vendor-{name.upper()}-API_KEY")
    assert call.headers["x-team"] == "vendor-c"


def test_another_key_does_not_follow_the_vendors_address_variable(vendor_settings, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", "sk-second")
    assert resolve(config(api_key_env="SECOND_KEY")).base_url == "https://api.openai.com/v1"


@pytest.mark.parametrize(
    ("fields", "value", "message"),
    [
        ({}, "", "OPENAI_API_KEY is empty or unset"),
        ({"api_key_env": "VALUE"}, ' "" ', "VALUE is empty or unset"),
        ({"api_key_env": "VALUE"}, "sk-secret\nmore", "VALUE holds a space"),
        ({"api_key_env": "VALUE"}, "sk-secret\u2026", "VALUE holds a space"),
        ({"base_url_env": "VALUE", "api_key_env": "PATH"}, "", "VALUE is empty or unset"),
        ({"base_url_env": "VALUE"}, "sk-secret", "VALUE is not a web address"),
        ({"base_url_env": "VALUE"}, "http://me:secret@localhost:port", "VALUE is not a web address"),
        ({"base_url_env": "VALUE"}, "http://secret..test", "VALUE is not a web address"),
        ({"base_url_env": "VALUE"}, "http://127.0.0.999/secret", "VALUE is not a web address"),
    ],
)
def test_a_bad_setting_is_named_but_not_shown(monkeypatch, fields, value, message):
    monkeypatch.setenv("VALUE", value)
    with pytest.raises(ProviderDown, match=message) as caught:
        connect(config(**fields), timeout=1)
    assert "secret" not in str(caught.value) and caught.value.__context__ is None


@pytest.mark.parametrize(
    "pasted", [" sk-1\r\n", '"sk-1"', "\ufeff'sk-1' ", "\u201csk-1\u201d", "Bearer sk-1"]
)
def test_a_pasted_key_reads_like_a_clean_one(monkeypatch, pasted):
    monkeypatch.setenv("OPENAI_API_KEY", pasted)
    assert resolve(config()).key_headers == {"authorization": "Bearer sk-1"}


@pytest.mark.parametrize(
    ("name", "path"), [("anthropic", "v1/"), ("anthropic", "v1/messages"), ("gemini", "v1/chat/completions")]
)
def test_the_address_variable_wins_and_may_name_the_call_itself(server, seat, monkeypatch, name, path):
    monkeypatch.setenv("ADDRESS", f"{server.url}/moved/{path}")
    seat(name, base_url_env="ADDRESS").send(ask())
    assert server.calls[0].provider == "moved"


@every_protocol
def test_secrets_stay_out_of_logs_and_messages(server, seat, monkeypatch, caplog, name):
    address = server.providers([name])[0]["base_url"].replace("//", "//me:pass-secret@")
    monkeypatch.setenv("ADDRESS", f"{address}?key=query-secret")
    server.fault = raw(403, saying("Refused pass-secret and query-secret."))
    for logger in (None, "openai", "anthropic", "httpx2", "httpcore2"):
        caplog.set_level(logging.DEBUG, logger)
    with pytest.raises(ProviderDown, match=r"Refused \[hidden\] and \[hidden\]"):
        seat(name, base_url_env="ADDRESS", api_key_env=None).send(ask())
    assert server.calls[0].headers["authorization"] == "Basic bWU6cGFzcy1zZWNyZXQ="
    assert server.calls[0].target.endswith("?key=query-secret")
    assert caplog.text and "secret" not in caplog.text and "bWU6" not in caplog.text


@every_protocol
def test_a_redirect_is_not_followed(server, seat, name):
    with Loopback() as elsewhere:
        server.fault = raw(307, b"", {"location": f"{elsewhere.url}/x/v1/chat/completions"})
        with pytest.raises(ProviderDown, match="base_url"):
            seat(name).send(ask())
    assert elsewhere.calls == []


@pytest.mark.parametrize("kind", ["hang", "trickle", "trickle_headers"])
def test_the_timeout_is_for_the_whole_attempt(server, seat, kind):
    server.fault = lambda call: kind
    with pytest.raises(Transient, match=r"within 0\.3 s") as caught:
        seat("anthropic", timeout=0.3).send(ask())
    assert caught.value.maybe_billed and not caught.value.unreachable


def test_closing_ends_a_call_in_flight(server, seat):
    adapter, arrived = seat("openai", timeout=3600), threading.Event()
    server.fault = lambda call: arrived.set() or "hang"
    with ThreadPoolExecutor(1) as pool:
        attempt = pool.submit(adapter.send, ask())
        assert arrived.wait(30)
        adapter.close()
        assert attempt.exception(timeout=30).maybe_billed


@every_protocol
def test_nothing_listening_is_unreachable_and_free(seat, name):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Transient, match="Could not connect") as caught:
            seat(name, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}").send(ask())
    assert caught.value.unreachable and not caught.value.maybe_billed


def test_the_size_limit_counts_bytes_after_decompression(server, seat):
    adapter, reply = seat("gemini"), b'{"choices": [{"message": {"content": "OK"}}]}'
    server.fault = raw(200, gzip.compress(reply.ljust(MAX_REPLY_BYTES)), {"content-encoding": "gzip"})
    assert adapter.send(ask()).text == "OK"
    server.fault = raw(200, gzip.compress(reply.ljust(MAX_REPLY_BYTES + 1)), {"content-encoding": "gzip"})
    with pytest.raises(Transient, match="2,000,000 bytes"):
        adapter.send(ask())


def test_many_calls_are_in_flight_at_once_and_their_connections_are_reused(server, seat):
    adapter, together = seat("openai"), threading.Barrier(120)
    server.latency = lambda call: 0 * together.wait(timeout=60)
    with ThreadPoolExecutor(120) as pool:
        endings = {completion.ending for completion in pool.map(adapter.send, [ask()] * 240)}
    assert (endings, server.peak()) == ({"complete"}, 120)
    assert len({call.client_port for call in server.calls}) == 120


def test_a_proxy_is_used_except_for_this_machine(server, seat, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url)
    seat("openai", base_url="http://models.invalid/openai/v1").send(ask())
    seat("openai").send(ask())
    targets = [call.target for call in server.calls]
    assert targets == ["http://models.invalid/openai/v1/responses", "/openai/v1/responses"]


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_seat_on_this_machine_never_meets_the_proxy(server, seat, monkeypatch, host, variable):
    with Loopback() as proxy:
        monkeypatch.setenv(variable, proxy.url)
        seat("gemini", base_url=f"{server.url.replace('127.0.0.1', host)}/gemini/v1").send(ask())
    assert (len(server.calls), proxy.calls) == (1, [])


@pytest.mark.parametrize(
    ("value", "own_account", "sent"),
    [("wrkspc_1", True, "wrkspc_1"), (" ", True, None), ("wrkspc_1", False, None)],
)
def test_the_workspace_goes_only_to_anthropic(
    server, seat, vendor_settings, monkeypatch, value, own_account, sent
):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", value)
    seat("anthropic", **({"api_key_env": None, "base_url": None} if own_account else {})).send(ask())
    assert server.calls[0].headers.get("anthropic-workspace-id") == sent
