"""What each failure means for the run, and how an adapter steps down from a refused request."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from incubator.errors import FormatRefused, ProviderDown, Rejected, Transient
from tests.support import loopback_wire as wire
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

WAIT = {"retry_after": None, "rate_limited": False, "unreachable": False, "maybe_billed": False}
BILLED = WAIT | {"maybe_billed": True}


def limited(seconds):
    return WAIT | {"rate_limited": True, "retry_after": seconds}


def assert_fails(server, adapter, expected):
    """`expected` is an error class, or the fields of a Transient."""
    before = len(server.calls)
    with pytest.raises(Transient if isinstance(expected, dict) else expected) as caught:
        adapter.send(ask())
    assert vars(caught.value) == (expected if isinstance(expected, dict) else {})
    assert (caught.value.__context__, caught.value.__cause__) == (None, None)
    assert len(server.calls) == before + 1
    return str(caught.value)


@pytest.mark.parametrize("name", PROTOCOLS)
@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("rate_limit gemini_per_minute", limited(38)),
        ("overloaded unavailable server_error", WAIT),
        ("drop drop_mid_body error_200 html_200 empty_200 oversized", BILLED),
        ("bad_key unknown_model no_credit spend_limit gemini_per_day", ProviderDown),
        ("context_too_long", Rejected),
    ],
)
def test_each_fault_is_one_request_and_leaves_the_adapter_working(server, seat, name, kinds, expected):
    adapter = seat(name)
    for kind in kinds.split():
        server.fault = lambda call, kind=kind: Fault(kind, retry_after=38)
        assert server.env([name]).popitem()[1] not in assert_fails(server, adapter, expected)
    server.fault = None
    assert adapter.send(ask()).ending == "complete"


NOON = "Fri, 25 Dec 2020 12:00:00 GMT"


@pytest.mark.parametrize(
    ("status", "body", "headers", "expected"),
    [
        (429, {}, {"retry-after-ms": "250", "retry-after": "1"}, limited(0.25)),
        (429, {}, {"Retry-After": "Fri, 25 Dec 2020 12:00:30 GMT", "Date": NOON}, limited(30)),
        (429, {}, {"retry-after": NOON}, limited(0)),
        (429, {}, {"retry-after": "inf"}, limited(None)),
        (429, {}, {"retry-after": "-3"}, limited(None)),
        (429, saying("Request too large for gpt on tokens per min: Limit 30000"), {}, Rejected),
        (429, saying("Rate limit exceeded: free-models-per-day"), {}, ProviderDown),
        (429, saying("Slow down.", details={"error_code": "ramp_limit_exceeded"}), {}, limited(None)),
        (402, saying("in_flight_budget_exhausted"), {"retry-after": "2"}, limited(2)),
        (400, saying("You have reached your specified API usage limits."), {}, ProviderDown),
        (400, saying("Model Not Exist"), {}, ProviderDown),
        (400, saying("acme/x is not a valid model ID"), {}, ProviderDown),
        (400, saying("The content is not allowed."), {}, Rejected),
        (400, saying("Failed to load model qwen3. Error: Operation canceled."), {}, WAIT),
        (400, saying("Model unloaded."), {}, WAIT),
        (400, saying("Grammar compilation rate limit exceeded."), {}, limited(None)),
        (403, saying("Forbidden"), {}, ProviderDown),
        (403, saying("Your input was flagged for harassment"), {}, Rejected),
        (413, b"<h1>Too large</h1>", {}, Rejected),
        (408, {}, {}, WAIT),
        (409, {}, {}, WAIT),
        (504, b"<h1>Gateway timeout</h1>", {}, BILLED),
        (200, saying("No credit.", code=402), {}, ProviderDown),
        (200, saying("No credit.", code="insufficient_quota"), {}, ProviderDown),
        (200, saying("Upstream is busy.", code=429), {}, limited(None) | {"maybe_billed": True}),
        pytest.param(200, b"[" * 100_000, {}, BILLED, id="deep nesting"),
        (200, b"not gzip", {"content-encoding": "gzip"}, BILLED),
    ],
)
def test_vendors_errors(server, seat, status, body, headers, expected):
    server.fault = raw(status, body, headers)
    assert_fails(server, seat("gemini"), expected)


def test_an_address_that_lacks_its_v1_is_explained(server, seat):
    with pytest.raises(ProviderDown, match=r"ends in /v1\. HTTP 404"):
        seat("gemini", base_url=f"{server.url}/gemini").send(ask())


def test_the_vendors_message_is_one_short_printable_line(server, seat):
    server.fault = raw(402, saying("Top up\n\x1b[2J now. " + "x" * 100_000))
    message = assert_fails(server, seat("openai"), ProviderDown)
    assert message.startswith("HTTP 402: Top up [2J now.") and len(message) == 500


def test_ten_calls_refused_at_once_step_down_once(server, seat, monkeypatch):
    adapter, together, objection = seat("deepseek"), threading.Barrier(10), wire.objection

    def refuse_together(call):
        if reason := objection(call):
            together.wait(timeout=30)
        return reason

    monkeypatch.setattr(wire, "objection", refuse_together)
    with ThreadPoolExecutor(10) as pool:
        attempts = [pool.submit(adapter.send, ask()) for _ in range(10)]
    assert [type(attempt.exception()) for attempt in attempts] == [FormatRefused] * 10
    assert json.loads(adapter.send(ask()).text) == server.calls[0].answer
    assert server.calls[0].body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize(("name", "attempts"), [("openai", 3), ("anthropic", 2), ("gemini", 3)])
def test_steps_down_to_the_schema_in_the_prompt_and_stays_there(server, seat, name, attempts):
    formats = {"text", "output_config", "response_format"}
    refuse(server, "Structured outputs are not available.", lambda call: formats & call.body.keys())
    adapter = seat(name)
    assert json.loads(send_until_accepted(adapter, ask()).text) == server.calls[0].answer
    assert len(server.calls) == attempts
    assert adapter.send(ask()).ending == "complete"


@pytest.mark.parametrize(
    "message",
    [
        "Bad json_schema.",
        "Unsupported parameter: max_tokens, max_completion_tokens",
        "max_tokens is too large",
    ],
)
def test_stepping_down_comes_to_an_end(server, seat, message):
    refuse(server, message, lambda call: True)
    with pytest.raises(Rejected, match=message):
        send_until_accepted(seat("gemini"), ask())


def test_the_other_name_for_the_cap(server, seat):
    message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    refuse(server, message, lambda call: "max_tokens" in call.body)
    send_until_accepted(seat("gemini"), ask())
    assert [call.body.get("max_completion_tokens") for call in server.calls] == [None, 8000]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("openai", "max_output_tokens is too large: 32000. This model supports at most 8,192 tokens."),
        ("anthropic", "max_tokens: 32000 > 8192, which is the maximum allowed for claude-x-20250514"),
        ("gemini", "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        ("gemini", "maxOutputTokens is 32000 but the supported range is from 1 to 8193 (exclusive)"),
    ],
)
def test_a_cap_above_the_models_maximum_is_lowered_for_all_calls(server, seat, name, message):
    refuse(server, message, lambda call: call.max_output_tokens > 8192)
    adapter = seat(name)
    send_until_accepted(adapter, ask(cap=32_000))
    adapter.send(ask(cap=20_000, key="other"))
    adapter.send(ask(cap=1000, key="small"))
    assert [call.max_output_tokens for call in server.calls] == [32_000, 8192, 8192, 1000]


@pytest.mark.parametrize(
    "message",
    [
        "maximum context length is 8192 tokens. You requested 9500 (1500 in the messages, 8000 in the reply)",
        "'max_tokens' is too large. The maximum context length is 8192 and you sent 1500 input tokens",
        "input length and `max_tokens` exceed context limit: 1500 + 8000 > 8192",
    ],
)
def test_a_cap_that_overflows_the_context_is_lowered_for_that_call(server, seat, message):
    refuse(server, message, lambda call: call.user == "long" and call.max_output_tokens > 6692)
    adapter = seat("gemini")
    send_until_accepted(adapter, ask(user="long", key="long"))
    adapter.send(ask(cap=7000))
    assert [call.max_output_tokens for call in server.calls] == [8000, 6692, 7000]


def older_vllm(server, window, prompt):
    def fault(call):
        cap = call.max_output_tokens
        if cap > window:
            message = f"max_tokens={cap} cannot be greater than max_model_len=max_total_tokens={window}."
        elif cap + prompt > window:
            message = (
                f"This model's maximum context length is {window} tokens. However, you requested {cap} "
                f"output tokens and your prompt contains at least {window - cap + 1} input tokens."
            )
        else:
            return None
        return Fault("raw", status=400, body=saying(message))

    server.fault = fault


@pytest.mark.parametrize(("window", "cap"), [(8192, 8000), (8192, 16_000), (4096, 8000)])
def test_a_small_window_is_learnt_once_and_then_kept_to(server, seat, window, cap):
    older_vllm(server, window, prompt=1700)
    adapter, user = seat("gemini"), "word " * 1200
    send_until_accepted(adapter, ask(user=user, cap=cap))
    adapter.send(ask(user=user, cap=cap, key="next"))
    assert len(server.calls) == 3
    assert min(call.max_output_tokens for call in server.calls) > (window - 1700) / 2


def test_a_newer_vllm_names_its_window_in_other_words(server, seat):
    message = "max_tokens=8000 cannot be greater than max_model_len=4096."
    refuse(server, message, lambda call: call.max_output_tokens > 4096)
    adapter = seat("gemini")
    send_until_accepted(adapter, ask())
    adapter.send(ask(key="next"))
    assert [3500 < call.max_output_tokens < 4096 for call in server.calls] == [False, True, True]

    refuse(server, "The prompt is too long even without any output tokens.", lambda call: True)
    assert_fails(server, adapter, Rejected)


def test_a_prompt_that_fills_the_window_is_given_up_and_costs_the_seat_nothing(server, seat):
    older_vllm(server, 4096, prompt=5000)
    adapter = seat("gemini")
    with pytest.raises(Rejected, match="maximum context length"):
        send_until_accepted(adapter, ask(key="long"))
    server.fault = None
    adapter.send(ask())
    assert server.calls[-1].max_output_tokens > 3500


@pytest.mark.parametrize("status", [400, 422, 429, 500, 529])
def test_a_grammar_rate_limit_leaves_the_schema_in_place(server, seat, status):
    adapter = seat("anthropic")
    refuse(server, "Grammar compilation rate limit exceeded.", lambda call: not call.attempt, status)
    assert_fails(server, adapter, limited(None))
    adapter.send(ask())
    assert server.calls[1].body == server.calls[0].body


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (400, saying("anthropic-workspace-id is required when authenticating"), "ANTHROPIC_WORKSPACE_ID"),
        (404, saying("No endpoints found that satisfy the max price"), "higher `price`"),
        (429, saying("Quota.", details=[{"violations": [{"quotaId": "PerDay-FreeTier"}]}]), "enable billing"),
    ],
)
def test_an_account_that_cannot_serve_a_run_is_told_its_fix(server, seat, status, body, advice):
    server.fault = raw(status, body)
    assert advice in assert_fails(server, seat("anthropic"), ProviderDown)
