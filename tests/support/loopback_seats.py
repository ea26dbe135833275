"""Adapters connected to a loopback server. Import the fixtures by name."""

from contextlib import ExitStack, closing, suppress

import pytest

from incubator.calls.attempt import MAX_FORMAT_CHANGES
from incubator.errors import FormatRefused
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.schemas.ideas import FeedbackReply
from incubator.schemas.settings import ProviderConfig
from tests.support.loopback import Fault, Loopback

PROTOCOLS = ("openai", "anthropic", "gemini")


def ask(
    reply_type=FeedbackReply,
    *,
    system="You advise founders.",
    user="Score it.",
    cap=8000,
    key="call",
    bulk=False,
):
    return Request(key, "feedback" if reply_type else "preflight", system, user, reply_type, cap, bulk)


def send_until_accepted(adapter, request):
    for _ in range(MAX_FORMAT_CHANGES):
        with suppress(FormatRefused):
            return adapter.send(request)
    raise AssertionError("The adapter never stopped stepping down.")


def refuse(server, message, when, status=400):
    server.fault = lambda call: Fault("raw", status=status, body=saying(message)) if when(call) else None


def raw(status, body, headers=None):
    """A fault callable that gives this reply to every call."""
    return lambda call: Fault("raw", status=status, body=body, headers=headers or {})


def saying(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.fixture(name="server")
def server_fixture():
    with Loopback() as server:
        yield server


@pytest.fixture(name="seat")
def seat_fixture(server, monkeypatch):
    with ExitStack() as adapters:

        def seat(name, timeout=30, max_price=None, **overrides):
            for variable, key in server.env([name]).items():
                monkeypatch.setenv(variable, key)
            (entry,) = server.providers([name], **overrides)
            return adapters.enter_context(
                closing(connect(ProviderConfig(**entry), timeout=timeout, max_price=max_price))
            )

        yield seat
