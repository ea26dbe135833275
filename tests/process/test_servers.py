"""Whole runs against servers with habits of their own."""

import json

from tests.support.loopback import Fault
from tests.support.loopback_seats import saying
from tests.support.night import PAIR, TINY, TRIO
from tests.support.studio import manifest


def attempts(studio, provider, step):
    return [call for call in studio.calls(step) if call.provider == provider]


def test_a_400_about_one_attempt_loses_nothing_and_a_paid_blank_is_bought_only_retry_max_times(studio):
    studio.configure(
        PAIR,
        **TINY,
        retry_max=2,
        providers={
            "anthropic": {"type": "openai_compatible_chat", "base_url": f"{studio.server.url}/anthropic/v1"}
        },
    )
    once = {
        "ideas": saying("Failed to load model. Error: Operation canceled."),
        "plan": saying("Failed to generate JSON against the schema.", code="json_validate_failed"),
        "pitch": saying("Something odd happened."),
    }

    def fault(call):
        if call.provider == "anthropic" and call.step in once:
            return Fault("raw", status=400, body=once.pop(call.step))
        return "blank" if (call.provider, call.step) == ("openai", "decision") else None

    studio.server.fault = fault
    (gap,) = [gap for gap in manifest(studio.run())["missing"] if gap["step"]]
    assert (gap["step"], gap["why"]) == (
        "decision",
        "No usable reply within retry_max (2): The reply was empty.",
    )
    assert (once, len(attempts(studio, "openai", "decision"))) == ({}, 2)
    assert attempts(studio, "anthropic", "decision")[0].body["response_format"]["type"] == "json_schema"


def test_a_cut_prompt_is_named_and_a_raised_cap_is_kept_across_a_resume(studio):
    studio.configure(TRIO, **TINY, concurrency=1)
    studio.server.script = lambda call: {"solution": "More words. " * 900} if call.step == "plan" else {}

    def fault(call):
        if (call.provider, call.step) == ("gemini", "review"):
            choice = {"message": {"content": json.dumps(call.answer)}, "finish_reason": "stop"}
            return Fault("raw", body={"choices": [choice], "usage": {"prompt_tokens": 1024}})
        if (call.provider, call.step) == ("openai", "decision"):
            return "truncated" if call.max_output_tokens <= 8000 else trouble
        return None

    studio.server.fault, trouble = fault, "no_credit"
    folder, trouble = studio.run(), None
    run = manifest(studio.run(resume_dir=folder))

    assert run["status"] == "complete"
    first, *later = (call.max_output_tokens for call in attempts(studio, "openai", "decision"))
    assert (first, set(later)) == (8000, {16_000})
    assert {call.max_output_tokens for call in attempts(studio, "gemini", "decision")} == {8000}
    assert [w.partition(":")[0] for w in run["warnings"] if "OLLAMA_CONTEXT_LENGTH" in w] == ["gemini"]
    efforts = {call.step for call in studio.calls() if "reasoning_effort" in call.body}
    assert efforts - {"repeat_check"} == {"feedback"}
