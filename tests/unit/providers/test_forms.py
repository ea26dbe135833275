"""Effort, tiers, caching and roles: what a request asks for, and what it does without when it must."""

import json

import pytest
from pydantic import ValidationError

from incubator.errors import FormatRefused, Transient, Unexplained
from incubator.providers import endpoint, openai_chat
from incubator.providers.hosted import PROMPT_CUT
from incubator.schemas.pitches import ComparisonReply
from incubator.schemas.settings import ProviderConfig
from tests.support.loopback import Fault
from tests.support.loopback_seats import (  # noqa: F401
    PROTOCOLS,
    ask,
    raw,
    refuse,
    saying,
    seat_fixture,
    send_until_accepted,
    server_fixture,
)
from tests.support.loopback_wire import native_schema

every_protocol = pytest.mark.parametrize("name", PROTOCOLS)


def effort(call):
    nested = call.body.get("reasoning") or call.body.get("output_config") or {}
    return call.body.get("reasoning_effort") or nested.get("effort")


def chat(content, usage=None, **message):
    return {
        "choices": [{"message": {"content": content, **message}, "finish_reason": "stop"}],
        "usage": usage,
    }


@every_protocol
def test_bulk_scoring_gets_a_low_effort_unless_the_seat_sets_one(server, seat, name):
    for adapter in (seat(name), seat(name, effort="High")):
        for request in (ask(bulk=True), ask(), ask(None)):
            adapter.send(request)
    assert list(map(effort, server.calls)) == ["low", None, None, "high", "high", None]


@every_protocol
@pytest.mark.parametrize(
    "message",
    [
        "output_config.effort: Extra inputs are not permitted",
        '"llama3" does not support thinking',
        "Request contains an invalid argument.",
        "Bad request",
    ],
)
def test_a_server_that_refuses_the_effort_keeps_its_seat_and_its_schema(server, seat, name, message):
    refuse(server, message, effort)
    adapter = seat(name)
    assert send_until_accepted(adapter, ask(bulk=True)).warnings == ()
    adapter.send(ask(bulk=True))
    seat(name).send(ask())
    assert len(server.calls) == 4
    assert server.calls[2].body == server.calls[3].body


def test_openrouter_with_no_route_for_the_effort_keeps_its_seat_and_its_schema(server, seat):
    refuse(server, "No endpoints found that can handle the requested parameters.", effort, 404)
    assert send_until_accepted(seat("gemini"), ask(bulk=True)).ending == "complete"
    assert server.calls[-1].body["response_format"]["type"] == "json_schema"


def test_a_refused_effort_gives_way_to_the_nearest_and_the_user_is_told(server, seat):
    refuse(server, "Unsupported value for 'reasoning.effort'.", lambda call: effort(call) == "minimal")
    (warning,) = send_until_accepted(seat("openai", effort="minimal"), ask()).warnings
    assert "effort: minimal, so calls use low" in warning
    assert effort(server.calls[-1]) == "low"


@pytest.mark.parametrize("message", ["Request contains an invalid argument.", "Bad response_format."])
def test_a_refused_schema_does_not_cost_the_effort(server, seat, message):
    refuse(server, message, lambda call: "json_schema" in call.body.get("response_format", ()))
    send_until_accepted(seat("gemini"), ask(bulk=True))
    assert effort(server.calls[-1]) == "low"
    assert server.calls[-1].system == "You advise founders."


def test_one_bad_request_changes_nothing_for_the_next(server, seat):
    refuse(server, "Bad request", lambda call: call.user.endswith("Odd."))
    adapter = seat("gemini")
    with pytest.raises(Unexplained):
        send_until_accepted(adapter, ask(user="Odd.", bulk=True))
    adapter.send(ask(bulk=True))
    assert (effort(server.calls[-1]), server.calls[-1].system) == ("low", "You advise founders.")


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (500, "System role not supported"),
        (400, "Developer instruction is not enabled for models/gemma-3"),
        (400, "Conversation roles must alternate user/assistant"),
    ],
)
def test_a_model_with_no_system_role_reads_it_all_as_the_users(server, seat, status, message):
    refuse(server, message, lambda call: call.system, status)
    adapter = seat("gemini")
    assert send_until_accepted(adapter, ask(None)).text == "OK"
    assert json.loads(adapter.send(ask()).text) == server.calls[-1].answer
    assert server.calls[-1].user.startswith("You advise founders.")
    assert server.calls[-1].user.endswith("Score it.")


@pytest.mark.parametrize(("name", "standard"), [("openai", "default"), ("gemini", None)])
@pytest.mark.parametrize("status", [408, 429, 503])
def test_flex_is_opt_in_and_a_call_that_finds_no_capacity_goes_standard(server, seat, name, standard, status):
    seat(name).send(ask())
    adapter = seat(name, flex=True)
    adapter.send(ask(None))
    refuse(server, "Resource Unavailable", lambda call: len(server.calls) == 3, status)
    assert "standard price" in send_until_accepted(adapter, ask()).warnings[0]
    assert adapter.send(ask(key="next")).warnings == ()
    tiers = [call.body.get("service_tier") for call in server.calls]
    assert tiers == [standard, standard, "flex", standard, "flex"]


def test_an_ordinary_rate_limit_is_waited_out_at_the_flex_price(server, seat):
    server.fault = lambda call: None if call.attempt else "rate_limit"
    adapter = seat("openai", flex=True)
    with pytest.raises(Transient):
        adapter.send(ask())
    adapter.send(ask())
    assert server.calls[1].body["service_tier"] == "flex"


def test_a_server_that_knows_no_tier_or_cache_option_is_seated(server, seat):
    def fault(call):
        unknown = sorted({"service_tier", "prompt_cache_options"} & call.body.keys())
        return Fault("raw", status=400, body=saying(f"Unknown parameter: {unknown[0]}")) if unknown else None

    server.fault = fault
    assert send_until_accepted(seat("openai", model="gpt-6.1-terra", flex=True), ask()).ending == "complete"
    assert "text" in server.calls[-1].body


def test_flex_is_refused_for_a_type_that_has_none():
    with pytest.raises(ValidationError, match="remove flex"):
        ProviderConfig(name="a", type="anthropic_messages", model="m", flex=True)


def test_the_tier_is_read_from_the_reply(server, seat):
    adapter = seat("gemini", flex=True)
    assert adapter.send(ask()).tier == ""
    server.fault = raw(200, chat("a"), {"x-gemini-service-tier": "flex"})
    assert adapter.send(ask()).tier == "flex"


def test_where_cache_writes_cost_extra_only_the_system_text_is_written(server, seat):
    for model in ("gpt-6.1-terra", "gpt-5.5"):
        seat("openai", model=model).send(ask())
    new, old = (call.body for call in server.calls)
    assert new["prompt_cache_options"] == {"mode": "explicit"} and "instructions" not in new
    assert new["input"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert new["input"][1] == {"role": "user", "content": "Score it."}
    assert "prompt_cache" not in json.dumps(old)


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"cost": 0.02, "cost_details": {"upstream_inference_cost": 0.5}}, 0.02),
        ({"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.5}}, 0.75),
        ({"cost": 0.02, "is_byok": True}, None),
        ({"cost": -1}, None),
    ],
)
def test_openrouter_is_held_to_the_reserved_price_and_its_charge_is_read(
    server, seat, monkeypatch, usage, usd
):
    server.fault = raw(200, chat("a", usage))
    assert seat("gemini", max_price=(1.25, 4)).send(ask()).charged_usd is None
    monkeypatch.setattr(openai_chat, "OPENROUTER", "127.0.0.1")
    assert seat("gemini", max_price=(1.25, 4)).send(ask()).charged_usd == usd
    routes = {"require_parameters": True, "max_price": {"prompt": "1.25", "completion": "4"}}
    assert [call.body.get("provider") for call in server.calls] == [None, routes]


def test_known_hosts_start_with_a_form_they_accept(server, seat, monkeypatch):
    monkeypatch.setattr(openai_chat, "DEEPSEEK", "127.0.0.1")
    seat("deepseek", effort="none").send(ask())
    monkeypatch.setattr(openai_chat, "_OPENAI_HOSTS", ("127.0.0.1",))
    seat("gemini").send(ask())
    deepseek, openai = (call.body for call in server.calls)
    assert (deepseek["thinking"], effort(server.calls[0])) == ({"type": "disabled"}, None)
    assert (openai["max_completion_tokens"], openai["service_tier"]) == (8000, "default")


@pytest.mark.parametrize(("thinking", "text"), [('{"score": 7}',) * 2, ('Maybe {"score": 7}? No.', "")])
def test_an_answer_filed_as_thinking_is_read_but_a_draft_is_not(server, seat, thinking, text):
    server.fault = raw(200, chat("", reasoning_content=thinking))
    assert seat("gemini").send(ask()).text == text


def test_thinking_is_no_answer_where_no_schema_held_it(server, seat):
    server.fault = raw(200, chat(" ", reasoning_content='{"score": 7}'))
    adapter = seat("deepseek")
    with pytest.raises(FormatRefused):
        adapter.send(ask())
    assert adapter.send(ask()).text == " "


@pytest.mark.parametrize(("blank_call", "after"), [(1, "json_object"), (2, "json_schema")])
def test_a_blank_reply_steps_down_only_a_mode_that_never_answered(server, seat, blank_call, after):
    server.fault = lambda call: "blank" if len(server.calls) == blank_call else None
    adapter = seat("gemini")
    for _ in range(3):
        adapter.send(ask())
    assert server.calls[-1].body["response_format"]["type"] == after


@pytest.mark.parametrize(
    ("counted", "cut"), [(2048, True), (4096, True), (3000, True), (6000, False), (4500, False)]
)
def test_a_prompt_that_was_counted_short_is_taken_for_cut(server, seat, counted, cut):
    server.fault = raw(200, chat("a", {"prompt_tokens": counted}))
    assert seat("gemini").send(ask(user="abc " * 6000 + " " * 50_000)).warnings == (PROMPT_CUT,) * cut


def format_of(call):
    return "json_schema" if native_schema(call.protocol, call.body) else "prompt"


@every_protocol
@pytest.mark.parametrize(
    "message",
    [
        "Schemas contains too many parameters with union types (17 parameters with type arrays or anyOf).",
        "The compiled grammar is too large.",
        "output_config.format.schema: this keyword is not supported",
    ],
)
def test_a_refused_schema_is_left_out_for_that_reply_type_alone_and_the_user_is_told(
    server, seat, name, message
):
    refuse(server, message, lambda call: call.step == "feedback" and format_of(call) == "json_schema")
    adapter = seat(name)
    (warning,) = send_until_accepted(adapter, ask()).warnings
    assert "feedback" in warning and "schema" in warning
    assert adapter.send(ask(ComparisonReply)).warnings == ()
    adapter.send(ask(key="next"))
    assert list(map(format_of, server.calls)) == ["json_schema", "prompt", "json_schema", "prompt"]


def test_a_server_that_takes_no_schema_at_all_is_asked_once(server, seat):
    adapter = seat("deepseek")
    assert send_until_accepted(adapter, ask()).warnings == adapter.send(ask(ComparisonReply)).warnings == ()
    assert len(server.format_refusals) == 1


@pytest.mark.parametrize(("timeouts", "then"), [(1, ["json_schema"]), (99, ["json_schema", "prompt"])])
def test_a_grammar_that_times_out_is_tried_once_more_and_then_left_out(server, seat, timeouts, then):
    def slow(call):
        return call.step == "feedback" and format_of(call) == "json_schema" and len(server.calls) <= timeouts

    refuse(server, "Grammar compilation timed out.", slow)
    adapter = seat("anthropic")
    assert len(send_until_accepted(adapter, ask(bulk=True)).warnings) == then.count("prompt")
    assert effort(server.calls[-1]) == "low"
    adapter.send(ask(ComparisonReply))
    assert list(map(format_of, server.calls)) == ["json_schema", *then, "json_schema"]


def test_claude_through_openrouter_is_told_what_to_cache(server, seat, monkeypatch):
    monkeypatch.setattr(openai_chat, "OPENROUTER", "127.0.0.1")
    for model in ("anthropic/claude-sonnet-5-5", "google/gemini-3.8-flash"):
        seat("gemini", model=model).send(ask())
    claude, other = (call.body["messages"][0]["content"] for call in server.calls)
    assert claude[0]["cache_control"] == {"type": "ephemeral"} and isinstance(other, str)
    assert server.calls[0].system == "You advise founders."


def test_claude_on_foundry_gets_its_key_as_the_sdk_sends_it(server, seat, monkeypatch):
    monkeypatch.setattr(endpoint, "FOUNDRY_HOSTS", "127.0.0.1")
    for name in ("anthropic", "openai"):
        seat(name).send(ask())
    claude, gpt = (call.headers for call in server.calls)
    assert claude["x-api-key"] == claude["api-key"] == "sk-loopback-anthropic-secret"
    assert "authorization" not in claude and "x-api-key" not in gpt
