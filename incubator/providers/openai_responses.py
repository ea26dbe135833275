"""OpenAI's Responses API."""

from typing import Any

from incubator.providers.base import Completion, Request
from incubator.providers.forms import Form, Forms
from incubator.providers.hosted import Body, HostedAdapter, system_prompt, turns
from incubator.providers.payload import count_at, dig, items_at, joined, text_at, usage
from incubator.providers.reply_schema import strict_schema
from incubator.schemas.run import Tokens

_REFUSAL_CODES = ("content_filter", "invalid_prompt", "bio_policy", "misalignment_policy_violation")


class ResponsesAdapter(HostedAdapter):
    sdk = ("openai", "OpenAI")
    path = "/responses"

    def forms(self) -> Forms:
        return Forms(("json_schema", "json_object", "plain"), ("max_output_tokens",))

    def body(self, request: Request, form: Form) -> Body:
        system = system_prompt(request, with_schema=form.format != "json_schema")
        body: Body = {"store": False}
        if form.format == "json_object":
            # JSON mode looks for the word "JSON" in the input, and not in the instructions.
            return body | {"input": turns(system, request.user), "text": {"format": {"type": "json_object"}}}
        if system:
            body["instructions"] = system
        if request.reply_type and form.format == "json_schema":
            schema = strict_schema(request.reply_type)
            body["text"] = {
                "format": {"type": "json_schema", "name": request.step, "schema": schema, "strict": True}
            }
        return body | {"input": request.user}

    def completion(self, reply: Body, tokens: Tokens | None) -> Completion | None:
        status, reason = text_at(reply, "status"), text_at(reply, "incomplete_details", "reason")
        if not status and not items_at(reply, "output"):
            return None
        parts = [
            part
            for item in items_at(reply, "output")
            if dig(item, "type") == "message" and dig(item, "phase") != "commentary"
            for part in items_at(item, "content")
        ]
        if any(dig(part, "type") == "refusal" for part in parts):
            return Completion("", "refused", tokens, joined(parts, "refusal", "refusal"))
        if reason == "content_filter" or text_at(reply, "error", "code") in _REFUSAL_CODES:
            return Completion("", "refused", tokens, text_at(reply, "error", "message") or reason)
        text = joined(parts, "output_text")
        if reason == "max_output_tokens":
            return Completion(text, "truncated", tokens)
        if status in ("completed", ""):
            return Completion(text, "complete", tokens)
        return Completion("", "failed", tokens, reason or status)

    def tokens(self, counts: Any) -> Tokens | None:
        return usage(
            prompt=count_at(counts, "input_tokens"),
            output=count_at(counts, "output_tokens"),
            cached=count_at(counts, "input_tokens_details", "cached_tokens"),
            cache_write=count_at(counts, "input_tokens_details", "cache_write_tokens"),
            thinking=count_at(counts, "output_tokens_details", "reasoning_tokens"),
        )
