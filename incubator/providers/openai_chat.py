"""Chat Completions, as served by DeepSeek, Gemini, OpenRouter, Ollama, vLLM and others."""

import re
from typing import Any

from incubator.providers.base import Completion, Request
from incubator.providers.forms import Form, Format, Forms
from incubator.providers.hosted import Body, HostedAdapter, system_prompt, turns
from incubator.providers.payload import count_at, dig, items_at, joined, text_at, usage
from incubator.providers.reply_schema import strict_schema
from incubator.schemas.run import Tokens

_JSON_MODE_HOSTS = ("api.deepseek.com",)
_OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
# Elsewhere a schema may only constrain the tokens, so the model would never read its descriptions.
_HOSTS_THAT_SHOW_THE_SCHEMA = (*_OPENAI_HOSTS, "generativelanguage.googleapis.com")

# Servers add finish reasons freely. One that names no trouble leaves the reply to be validated.
_TRUNCATED = re.compile(r"length|max_tokens")
_REFUSED = re.compile(r"filter|refusal|safety|recitation|prohibited|blocklist|sensitive")
_FAILED = re.compile(r"error|insufficient|abort|cancel|timeout|malformed")
_THINKING = re.compile(r"\s*<(think|thought)>.*?</\1>\s*", re.DOTALL)


class ChatAdapter(HostedAdapter):
    sdk = ("openai", "OpenAI")
    path = "/chat/completions"

    def forms(self) -> Forms:
        formats: tuple[Format, ...] = ("json_schema", "json_object", "plain")
        cap_fields = ("max_tokens", "max_completion_tokens")
        return Forms(
            formats[1:] if self.endpoint.host in _JSON_MODE_HOSTS else formats,
            cap_fields[::-1] if self.endpoint.host.endswith(_OPENAI_HOSTS) else cap_fields,
        )

    def body(self, request: Request, form: Form) -> Body:
        shown = form.format == "json_schema" and self.endpoint.host.endswith(_HOSTS_THAT_SHOW_THE_SCHEMA)
        body: Body = {"messages": turns(system_prompt(request, with_schema=not shown), request.user)}
        if request.reply_type and form.format == "json_schema":
            schema = {"name": request.step, "schema": strict_schema(request.reply_type), "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif form.format == "json_object":
            body["response_format"] = {"type": "json_object"}
        if form.format != "plain" and self.endpoint.host == "openrouter.ai":
            body["provider"] = {"require_parameters": True}
        return body

    def error_in(self, reply: Body) -> Any:
        return reply.get("error") or dig(_choice(reply), "error")

    def completion(self, reply: Body, tokens: Tokens | None) -> Completion | None:
        choice = _choice(reply)
        message, reason = dig(choice, "message"), text_at(choice, "finish_reason").lower()
        if not reason and not isinstance(message, dict):
            return None
        if (refusal := text_at(message, "refusal")) or _REFUSED.search(reason):
            return Completion("", "refused", tokens, refusal or reason)
        text = text_at(message, "content") or joined(items_at(message, "content"), "text")
        if thinking := _THINKING.match(text):
            text = text[thinking.end() :]
        if _TRUNCATED.search(reason):
            return Completion(text, "truncated", tokens)
        if _FAILED.search(reason):
            return Completion("", "failed", tokens, f"finish_reason: {reason}")
        return Completion(text, "complete", tokens)

    def tokens(self, counts: Any) -> Tokens | None:
        prompt, visible = count_at(counts, "prompt_tokens"), count_at(counts, "completion_tokens")
        # Gemini counts thinking only in the total.
        output = max(visible, count_at(counts, "total_tokens") - prompt)
        return usage(
            prompt=prompt,
            output=output,
            cached=count_at(counts, "prompt_tokens_details", "cached_tokens")
            or count_at(counts, "prompt_cache_hit_tokens"),
            cache_write=count_at(counts, "prompt_tokens_details", "cache_write_tokens"),
            thinking=count_at(counts, "completion_tokens_details", "reasoning_tokens") or output - visible,
        )


def _choice(reply: Body) -> Any:
    return next(iter(items_at(reply, "choices")), None)
