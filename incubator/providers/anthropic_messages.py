"""Anthropic's Messages API."""

from typing import Any

import anthropic
import httpx2

from incubator.providers.base import Completion, Request
from incubator.providers.forms import Form, Forms
from incubator.providers.hosted import Body, HostedAdapter, cache_marked, prompts
from incubator.providers.payload import count_at, items_at, joined, text_at, usage
from incubator.providers.pictures import with_pictures
from incubator.providers.reply_schema import anthropic_schema
from incubator.schemas.run import Tokens

# About 512 tokens, the least that any model caches. A mark on a shorter prefix is ignored.
CACHEABLE_CHARACTERS = 2048


class MessagesAdapter(HostedAdapter):
    status_error = anthropic.APIStatusError

    def open(self, **options: Any) -> None:
        self._messages = anthropic.Anthropic(**options).messages.with_raw_response

    def forms(self) -> Forms:
        return Forms(self.config, ("json_schema", "plain"), ("max_tokens",))

    def create(self, request: Request, form: Form) -> httpx2.Response:
        system, user = prompts(request, form, with_schema=form.format == "plain")
        output: Any = {"effort": form.effort} if form.effort else {}
        if request.reply_type and form.format == "json_schema":
            output["format"] = {"type": "json_schema", "schema": anthropic_schema(request.reply_type)}
        return self._messages.create(
            model=self.config.model,
            max_tokens=form.cap,
            system=cache_marked(system) if len(system) >= CACHEABLE_CHARACTERS else system or anthropic.omit,
            messages=[{"role": "user", "content": with_pictures(user, request, "text", _picture)}],
            output_config=output or anthropic.omit,
            workspace_id=self.endpoint.workspace or anthropic.omit,
        ).http_response

    def completion(self, reply: Body, form: Form, tokens: Tokens | None) -> Completion | None:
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


def _picture(jpeg: str) -> Body:
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": jpeg}}
