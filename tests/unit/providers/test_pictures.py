"""Pictures on the wire."""

import base64
import json

import pytest

from incubator.errors import Rejected
from incubator.providers.base import Request
from incubator.providers.pictures import most_tokens
from incubator.schemas.decks import transcript_reply
from tests.support.loopback_seats import PROTOCOLS, ask, refuse, seat_fixture, server_fixture  # noqa: F401

JPEGS = (b"\xff\xd8\xff\xe0 the first", b"\xff\xd8\xff\xe0 the second")
REQUEST = Request("call", "transcript", "Copy.", "Transcribe.", transcript_reply(2), 8000, pictures=JPEGS)


@pytest.mark.parametrize(
    ("name", "model"), [*((name, "m") for name in PROTOCOLS), ("openai", "gpt-6.1-terra")]
)
def test_each_protocol_carries_them_in_order_under_their_numbers(server, seat, name, model):
    reply = seat(name, model=model).send(REQUEST)
    (call,) = server.calls
    assert (tuple(call.pictures), call.user) == (JPEGS, "Picture 1:Picture 2:Transcribe.")
    assert [slide["picture"] for slide in json.loads(reply.text)["slides"]] == [1, 2]
    assert "first" not in repr(REQUEST)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (404, "No endpoints found that support image input"),
        (400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`"),
        (400, "qwen3 is not a multimodal model"),
        (400, "messages[1].content must be a string"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (422, f"Bad image_url: data:image/jpeg;base64,{base64.b64encode(JPEGS[0]).decode()}"),
    ],
)
def test_a_seat_that_refuses_them_loses_that_call_and_nothing_else(server, seat, status, message):
    refuse(server, message, lambda call: call.pictures, status)
    adapter = seat("gemini")
    with pytest.raises(Rejected, match="refuses pictures") as refused:
        adapter.send(REQUEST)
    assert "/9j/" not in str(refused.value)
    adapter.send(ask(bulk=True))
    assert len(server.calls) == 2
    assert server.calls[1].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("model", "tokens"),
    [
        ("anthropic/Claude-sonnet-5-5", 2116),
        ("gpt-4o-mini", 36_835),
        ("gpt-6.1-terra", 3779),
        ("other", 6404),
    ],
)
def test_the_worst_case_follows_the_vendors_rule(model, tokens):
    assert most_tokens(model) == tokens
