"""Anthropic's Messages API."""

from typing import Any

from incubator.providers.base import Completion, Request
from incubator.providers.forms import Form, Forms
from incubator.providers.hosted import Body, HostedAdapter, system_prompt
from incubator.providers.payload import count_at, items_at, joined, text_at, usage
from incubator.providers.reply_schema import anthropic_schema
from incubator.schemas.run import Tokens

# About 1,024 tokens. Anthropic does not cache a prefix that is too short.
CACHEABLE_CHARACTERS = 4096


class MessagesAdapter(HostedAdapter):
    sdk = ("anthropic", "Anthropic")
    path = "/v1/messages"

    def forms(self) -> Forms:
        return Forms(("json_schema", "plain"), ("max_tokens",))

    def body(self, request: Request, form: Form) -> Body:
        body: Body = {"messages": [{"role": "user", "content": request.user}]}
        system = system_prompt(request, with_schema=form.format == "plain")
        if len(system) >= CACHEABLE_CHARACTERS:
            body["system"] = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
        elif system:
            body["system"] = system
        if request.reply_type and form.format == "json_schema":
            schema = anthropic_schema(request.reply_type)
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def completion(self, reply: Body, tokens: Tokens | None) -> Completion | None:
        text = joined(items_at(reply, "content"), "text")
        match reason := text_at(reply, "stop_reason"):
            case "":
                return None
            case "end_turn" | "stop_sequence":
                return Completion(text, "complete", tokens)
            case "max_tokens" | "model_context_window_exceeded":
                return Completion(text, "truncated", tokens, reason)
            case "refusal":
                words = (text_at(reply, "stop_details", name) for name in ("category", "explanation"))
                return Completion("", "refused", tokens, ": ".join(filter(None, words)) or reason)
        return Completion("", "failed", tokens, reason)

    def tokens(self, counts: Any) -> Tokens | None:
        cached = count_at(counts, "cache_read_input_tokens")
        cache_write = count_at(counts, "cache_creation_input_tokens")
        return usage(
            prompt=count_at(counts, "input_tokens") + cached + cache_write,
            output=count_at(counts, "output_tokens"),
            cached=cached,
            cache_write=cache_write,
            thinking=count_at(counts, "output_tokens_details", "thinking_tokens"),
        )
