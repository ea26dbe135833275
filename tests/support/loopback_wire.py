"""The three protocols as they look on the wire: requests, replies and errors."""

import base64
import json
import re

from tests.support.loopback_faults import decoy

RESPONSES, MESSAGES, CHAT = "openai_responses", "anthropic_messages", "openai_compatible_chat"
ENDPOINTS = {"v1/responses": RESPONSES, "v1/messages": MESSAGES, "v1/chat/completions": CHAT}
FORMAT_NOTE = "\n\n# Reply format"
_JPEG_URL = "data:image/jpeg;base64,"
REFUSAL = "I cannot help with this request."


def read_request(protocol, body):
    """The system prompt without the adapter's format note, the user text, the schema and the cap."""
    turns = body["input" if protocol == RESPONSES else "messages"]
    if isinstance(turns, str):
        turns = [{"role": "user", "content": turns}]
    opening = [turn for turn in turns if turn["role"] in ("system", "developer")]
    system = body.get("instructions") or body.get("system") or opening
    user = [turn for turn in turns if turn["role"] == "user"]
    system, user, schema = _plain(system), _plain(user), native_schema(protocol, body)
    if FORMAT_NOTE in system:
        system, _, note = system.rpartition(FORMAT_NOTE)
        schema = schema or json.loads(note[note.index("{") :])
    elif FORMAT_NOTE in user and not schema:
        schema, _ = json.JSONDecoder().raw_decode(user, user.index("{", user.index(FORMAT_NOTE)))
    cap = body.get("max_output_tokens") or body.get("max_tokens") or body.get("max_completion_tokens")
    return system, user, schema, cap or 128_000


def _plain(content):
    if isinstance(content, str):
        return content
    return "".join(_plain(part.get("text", part.get("content", ""))) for part in content)


def pictures(protocol, body):
    """The JPEG files in a request, read strictly in this protocol's form."""
    turns = body["input" if protocol == RESPONSES else "messages"]
    content = "" if isinstance(turns, str) else turns[-1]["content"]
    found = []
    for part in [] if isinstance(content, str) else content:
        match protocol, part:
            case "openai_responses", {"type": "input_image", "image_url": str(url), "detail": "high"}:
                found.append(url.removeprefix(_JPEG_URL))
            case "openai_compatible_chat", {"type": "image_url", "image_url": {"url": str(url)}}:
                found.append(url.removeprefix(_JPEG_URL))
            case "anthropic_messages", {"type": "image", "source": {"media_type": "image/jpeg", **source}}:
                found.append(source["data"])
            case _:
                assert part["type"] == ("input_text" if protocol == RESPONSES else "text"), part["type"]
    return [base64.b64decode(jpeg, validate=True) for jpeg in found]


def native_schema(protocol, body):
    if protocol == CHAT:
        return body.get("response_format", {}).get("json_schema", {}).get("schema")
    return body.get("text" if protocol == RESPONSES else "output_config", {}).get("format", {}).get("schema")


def objection(call):
    """Why the vendor would answer this form of request with a 400, if it would."""
    if len(call.pictures) > 20 or sum(map(len, call.pictures)) > 14_000_000:
        return "The request holds too many images, or is too large."
    schema = native_schema(call.protocol, call.body)
    if schema is None:
        asked = call.body.get("response_format") or call.body.get("text", {}).get("format")
        prompt = json.dumps(call.body.get("messages") or call.body.get("input"))
        if asked and "json" not in prompt.lower():
            return "Prompt must contain the word 'json' to use 'response_format' of type 'json_object'."
        return None
    if call.provider.startswith("deepseek"):
        return "This response_format type is unavailable now"
    faults = (fault for node in _nodes(schema) for fault in _schema_faults(node, call.protocol))
    return next(faults, None) or (past_anthropics_limits(schema) if call.protocol == MESSAGES else None)


def past_anthropics_limits(schema):
    """Its limits on a whole schema, and its rule for the keys of a tool's."""
    parameters = [
        (key, value, key in node.get("required", ()))
        for node in _nodes(schema)
        for key, value in node.get("properties", {}).items()
    ]
    unions = sum("anyOf" in value or isinstance(value.get("type"), list) for _, value, _ in parameters)
    if unions > 16:
        return (
            f"Schemas contains too many parameters with union types ({unions} parameters). The limit is 16."
        )
    if (optional := sum(not required for *_, required in parameters)) > 24:
        return f"Schemas contains too many optional parameters ({optional}). The limit is 24."
    if odd := [key for key, *_ in parameters if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key)]:
        return f"output_config.format.schema: property key {odd[0]!r} does not match the pattern."
    return None


def _nodes(node):
    yield node
    children = [*node.get("properties", {}).values(), *node.get("anyOf", ()), *node.get("$defs", {}).values()]
    for child in [*children, node["items"]] if "items" in node else children:
        yield from _nodes(child)


def _schema_faults(node, protocol):
    if properties := node.get("properties", {}):
        if node.get("additionalProperties") is not False:
            yield "Invalid schema: 'additionalProperties' must be false."
        if protocol != MESSAGES and set(node.get("required", ())) != set(properties):
            yield "Invalid schema: 'required' must list every property."
    if protocol == MESSAGES:
        bounds = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf"} & node.keys()
        if bounds or node.get("minItems", 0) > 1:
            yield f"output_config.format.schema: {sorted(bounds) or 'minItems'} is not supported"


def reply(call, text, ending, kind):
    """`ending` is complete, truncated, refusal or finish_error."""
    draft = decoy(call.answer) if kind in ("commentary", "thinking_block") else None
    render = {RESPONSES: _response, MESSAGES: _message, CHAT: _chat_completion}[call.protocol]
    body = {"id": f"loopback-{call.id}", "model": call.body["model"]} | render(call, text, ending, draft)
    if kind == "no_usage":
        del body["usage"]
    return body


def _response(call, text, ending, draft):
    def message(part, phase):
        return {"type": "message", "role": "assistant", "phase": phase, "content": [part]}

    output = [{"type": "reasoning", "summary": [{"type": "summary_text", "text": draft}] if draft else []}]
    if draft and call.fault.kind == "commentary":
        output.append(message({"type": "output_text", "text": draft}, "commentary"))
    refusal = {"type": "refusal", "refusal": REFUSAL}
    output.append(
        message(refusal if ending == "refusal" else {"type": "output_text", "text": text}, "final_answer")
    )
    used, failed = call.tokens, ending == "finish_error"
    return {
        "object": "response",
        "status": {"truncated": "incomplete", "finish_error": "failed"}.get(ending, "completed"),
        "incomplete_details": {"reason": "max_output_tokens"} if ending == "truncated" else None,
        "error": {"code": "server_error", "message": "The model broke off."} if failed else None,
        "output": output,
        "usage": {
            "input_tokens": used.input,
            "input_tokens_details": {"cached_tokens": used.cached, "cache_write_tokens": used.cache_write},
            "output_tokens": used.output,
            "output_tokens_details": {"reasoning_tokens": used.thinking},
            "total_tokens": used.input + used.output,
        },
    }


def _message(call, text, ending, draft):
    used, refused = call.tokens, ending == "refusal"
    reasons = {"truncated": "max_tokens", "refusal": "refusal", "finish_error": "schema_enforcement_failed"}
    thinking = [{"type": "thinking", "thinking": draft, "signature": "s"}] if draft else []
    return {
        "type": "message",
        "role": "assistant",
        "content": [] if refused else [*thinking, {"type": "text", "text": text}],
        "stop_reason": reasons.get(ending, "end_turn"),
        "stop_details": {"type": "refusal", "category": "cyber", "explanation": REFUSAL} if refused else None,
        "usage": {
            "input_tokens": used.input - used.cached - used.cache_write,
            "cache_read_input_tokens": used.cached,
            "cache_creation_input_tokens": used.cache_write,
            "output_tokens": used.output,
            "output_tokens_details": {"thinking_tokens": used.thinking},
        },
    }


def _chat_completion(call, text, ending, draft):
    used = call.tokens
    usage = {
        "prompt_tokens": used.input,
        "prompt_tokens_details": {"cached_tokens": used.cached},
        "completion_tokens": used.output,
        "completion_tokens_details": {"reasoning_tokens": used.thinking},
        "total_tokens": used.input + used.output,
    }
    if call.provider.startswith("gemini"):
        del usage["completion_tokens_details"]
        usage["completion_tokens"] -= used.thinking
    if call.provider.startswith("deepseek"):
        usage["prompt_cache_hit_tokens"] = usage.pop("prompt_tokens_details")["cached_tokens"]
    message = {"role": "assistant", "content": text, "reasoning_content": draft}
    if ending == "refusal":
        message |= {"content": None, "refusal": REFUSAL}
    reason = {"truncated": "length", "finish_error": "error"}.get(ending, "stop")
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def error(call, message, kind="invalid_request_error", code=None):
    if call.protocol == MESSAGES:
        details = {"details": {"error_code": code}} if code else {}
        return {"type": "error", "error": {"type": kind, "message": message, **details}}
    body = {"error": {"message": message, "type": kind, "param": None, "code": code}}
    return [body] if call.provider.startswith("gemini") else body


def failure(call, fault):
    """The status, headers and body of a fault that brings no answer. None for any other fault."""
    anthropic, wait = call.protocol == MESSAGES, {"retry-after": f"{fault.retry_after:g}"}
    match fault.kind:
        case "raw":
            return fault.status, fault.headers, fault.body
        case "gemini_per_minute" if call.protocol == CHAT:
            return 429, {}, _google_quota("GenerateRequestsPerMinutePerProjectPerModel", fault)
        case "rate_limit" | "gemini_per_minute":
            return 429, wait, error(call, "Rate limit reached.", "rate_limit_error")
        case "gemini_per_day":
            return 429, {}, _google_quota("GenerateRequestsPerDayPerProjectPerModel", fault)
        case "overloaded" | "error_200":
            return (
                200 if fault.kind == "error_200" else 529,
                {},
                error(call, "Overloaded", "overloaded_error"),
            )
        case "unavailable":
            return 503, {"content-type": "text/plain"}, b"upstream connect error"
        case "server_error":
            return 500, {}, error(call, "The server had an error.", "api_error")
        case "html_200":
            return 200, {"content-type": "text/html"}, b"<html><body>Please sign in</body></html>"
        case "empty_200":
            return 200, {}, b""
        case "context_too_long":
            message = "prompt is too long: 250000 tokens > 200000 maximum"
            return 400, {}, error(call, message, code=None if anthropic else "context_length_exceeded")
        case "bad_key" if call.provider.startswith("gemini"):
            return 400, {}, error(call, "API key not valid. Please pass a valid API key.", code=400)
        case "bad_key":
            return 401, {}, error(call, f"Incorrect API key provided: {call.key}", "authentication_error")
        case "unknown_model":
            return 404, {}, error(call, f"The model {call.body['model']} does not exist.", "not_found_error")
        case "no_credit" if anthropic:
            return 400, {}, error(call, "Your credit balance is too low to access the Anthropic API.")
        case "no_credit" if call.protocol == CHAT:
            return 402, {}, error(call, "Insufficient Balance", "unknown_error")
        case "no_credit":
            code = "insufficient_quota"
            return 429, {}, error(call, "You exceeded your current quota.", code, code)
        case "spend_limit":
            code = "enforced_spend_limit_reached" if anthropic else "project_spend_limit_exceeded"
            return 429, {}, error(call, "The monthly cap has been reached.", "rate_limit_error", code)
    return None


def _google_quota(quota, fault):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{fault.retry_after:g}s"},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}]
