"""Requests and replies, through the real SDKs."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from incubator.errors import CallError
from incubator.providers.anthropic_messages import CACHEABLE_CHARACTERS
from incubator.providers.base import Completion
from incubator.providers.reply_schema import anthropic_schema, strict_schema
from incubator.schemas import ideas, pitches, plans
from incubator.schemas.run import Tokens
from tests.support.loopback import CORRECTION, disturb
from tests.support.loopback_seats import PROTOCOLS, ask, raw, seat_fixture, server_fixture  # noqa: F401

REPLY_TYPES = [
    ("ideas", ideas.ideas_reply(5)),
    ("repeat_check", ideas.repeat_reply(("i1",))),
    ("feedback", ideas.FeedbackReply),
    ("selection", ideas.selection_reply(("i1", "i2"))),
    ("plan", plans.PlanReply),
    ("plan", plans.RevisedPlanReply),
    ("review", plans.ReviewReply),
    ("deliberation", plans.DeliberationReply),
    ("pitch", pitches.PitchReply),
    ("decision", pitches.ThesisDecisionReply),
    ("comparison", pitches.ComparisonReply),
]
every_protocol = pytest.mark.parametrize("name", PROTOCOLS)


@every_protocol
def test_every_reply_type_is_accepted_and_comes_back_valid(server, seat, name):
    adapter = seat(name)
    for step, reply_type in REPLY_TYPES:
        completion, call = adapter.send(ask(reply_type, user='"idea_id": "i1"')), server.calls[-1]
        assert (completion.ending, call.step) == ("complete", step)
        assert reply_type.model_validate_json(completion.text) == reply_type.model_validate(call.answer)
        assert completion.tokens == Tokens(**vars(call.tokens))
    assert len(server.calls) == len(REPLY_TYPES)
    assert len({call.client_port for call in server.calls}) == 1


@pytest.mark.parametrize("name", [*PROTOCOLS, "deepseek"])
def test_preflight_and_cached_tokens(server, seat, name):
    adapter, request = seat(name), ask(None, system="x" * CACHEABLE_CHARACTERS, cap=16)
    first, second = adapter.send(request), adapter.send(request)
    assert (first.text, first.ending, first.tokens.cached) == ("OK", "complete", 0)
    assert first.tokens.cache_write == (512 if name == "anthropic" else 0)
    assert second.tokens == Tokens(**vars(server.calls[1].tokens))
    assert second.tokens.cached == 512 < second.tokens.input
    assert 0 < second.tokens.thinking < second.tokens.output <= 16


def test_a_short_system_prompt_is_not_marked_for_the_cache(server, seat):
    seat("anthropic").send(ask(cap=128_000))
    assert server.calls[0].body["system"] == "You advise founders."
    assert server.calls[0].body["max_tokens"] == 128_000


def test_openai_is_asked_not_to_store_the_response(server, seat):
    seat("openai").send(ask())
    assert server.calls[0].body["store"] is False


def test_schemas_keep_bounds_and_a_field_called_title():
    listed = strict_schema(ideas.ideas_reply(3))["properties"]["ideas"]
    assert (listed["minItems"], listed["maxItems"]) == (3, 3)
    assert "title" in listed["items"]["properties"] and "title" not in listed["items"]
    review = anthropic_schema(plans.ReviewReply)["properties"]
    assert review["readiness_score"]["enum"] == [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    assert "maxItems: 5" in review["issues"]["description"]
    assert strict_schema(plans.ReviewReply)["properties"]["issues"]["maxItems"] == 5


@every_protocol
@pytest.mark.parametrize("kind", ["commentary", "thinking_block", "no_usage"])
def test_only_the_answer_is_text(server, seat, name, kind):
    server.fault = lambda call: kind
    completion = seat(name).send(ask())
    assert json.loads(completion.text) == server.calls[0].answer
    assert (completion.tokens is None) == (kind == "no_usage")


@every_protocol
@pytest.mark.parametrize(
    ("kind", "ending"), [("truncated", "truncated"), ("refusal", "refused"), ("finish_error", "failed")]
)
def test_a_bad_ending_is_named_and_its_usage_kept(server, seat, name, kind, ending):
    server.fault = lambda call: kind
    completion = seat(name).send(ask())
    assert completion.ending == ending
    assert completion.tokens == Tokens(**vars(server.calls[0].tokens))
    if ending != "truncated":
        assert completion.text == "" and completion.detail


def chat(content, reason="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("name", "body", "ending", "text"),
    [
        ("gemini", chat("<think>{1}</think>\n{2}"), "complete", "{2}"),
        ("gemini", chat([{"type": "thinking", "text": "1"}, {"type": "text", "text": "2"}]), "complete", "2"),
        ("gemini", chat("a\ud83d"), "complete", "a?"),
        ("gemini", chat("a", "eos"), "complete", "a"),
        ("gemini", chat(None, "length"), "truncated", ""),
        ("gemini", chat("a", "content_filter: RECITATION"), "refused", ""),
        ("gemini", chat("a", "insufficient_system_resource"), "failed", ""),
        ("anthropic", {"stop_reason": "model_context_window_exceeded"}, "truncated", ""),
        (
            "openai",
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            "refused",
            "",
        ),
        ("openai", {"status": "incomplete", "incomplete_details": {"reason": "steered"}}, "failed", ""),
        ("openai", {"status": "failed", "error": {"code": "invalid_prompt"}}, "refused", ""),
    ],
)
def test_rarer_endings(server, seat, name, body, ending, text):
    server.fault = raw(200, body)
    completion = seat(name).send(ask())
    assert (completion.ending, completion.text, completion.tokens) == (ending, text, None)


@pytest.mark.parametrize(("code", "ending"), [(502, "failed"), (400, "refused")])
def test_an_error_after_generation_keeps_its_usage(server, seat, code, ending):
    counts = {"prompt_tokens": 70, "completion_tokens": 9}
    server.fault = raw(200, {"error": {"code": code, "message": "Upstream."}, "usage": counts})
    expected = Completion("", ending, Tokens(input=70, output=9), "Upstream.", mode="json_schema")
    assert seat("gemini").send(ask()) == expected


FIELDS = """error message code type details usage choices content text status output finish_reason refusal
stop_reason input_tokens prompt_tokens completion_tokens total_tokens detail violations retryDelay"""
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "text", "stop", "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@every_protocol
def test_any_body_gives_a_completion_or_a_call_error(server, seat, name):
    adapter = seat(name)

    @settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from([200, 200, 400, 429]), ANY_JSON)
    def check(status, body):
        server.fault = raw(status, body)
        try:
            assert isinstance(adapter.send(ask()), Completion)
        except CallError as error:
            assert "could not be made" not in str(error)

    check()


def test_the_server_means_the_same_on_a_retry_and_disturbs_its_share(server, seat):
    adapter = seat("openai")
    for user in ("Score it.", f"Score it.{CORRECTION}\nNo score.", "Score another."):
        adapter.send(ask(user=user))
    first, retry, other = server.calls
    assert (retry.attempt, other.attempt) == (1, 0)
    assert first.answer == retry.answer != other.answer
    fault = disturb(0.2, seed=1)
    assert 160 < sum(bool(fault(replace(first, attempt=n))) for n in range(1000)) < 240


HOST_PROGRAM = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from incubator.providers import connect
from incubator.providers.base import Request
from incubator.schemas.settings import ProviderConfig

entries, hooks = json.load(sys.stdin), list(sys.meta_path)
pool = ThreadPoolExecutor()

def ours(entry):
    adapter = connect(ProviderConfig(**entry), timeout=60)
    assert adapter.send(Request("k", "preflight", "s", "u", None, 16)).text == "OK"
    adapter.close()

def the_hosts():
    import openai, anthropic
    assert "api_key" in vars(openai) and "Anthropic" in vars(anthropic)
    turns = [{"role": "user", "content": "Hello."}]
    first, second = ({"base_url": entry["base_url"], "api_key": "k"} for entry in entries)
    assert openai.OpenAI(**first).responses.create(model="m", input=turns).output_text == "OK"
    assert anthropic.Anthropic(**second).messages.create(model="m", messages=turns, max_tokens=9).content

if sys.argv[1] == "before":
    the_hosts()
during = [pool.submit(ours, entry) for entry in entries]
if sys.argv[1] == "during":
    the_hosts()
for work in during:
    work.result()
the_hosts()
assert sys.meta_path == hooks
"""


@pytest.mark.slow
@pytest.mark.parametrize("when", ["before", "during", "after"])
def test_a_host_program_can_import_and_use_the_sdks(server, when):
    entries = json.dumps(server.providers(["openai", "anthropic"], api_key_env=None))
    subprocess.run([sys.executable, "-c", HOST_PROGRAM, when], input=entries, text=True, check=True)
    assert len(server.calls) == (4 if when == "after" else 6)
