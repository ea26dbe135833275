"""OpenAI's Responses API."""

import re
from typing import Any

import httpx2
import openai
from openai.types.responses import EasyInputMessageParam, ResponseInputParam, ResponseTextConfigParam

from incubator.providers.base import Completion, Request
from incubator.providers.forms import Extra, Form, Forms
from incubator.providers.hosted import Body, HostedAdapter, prompts, service_tier
from incubator.providers.payload import count_at, dig, items_at, joined, text_at, usage
from incubator.providers.pictures import data_url, with_pictures
from incubator.providers.reply_schema import strict_schema
from incubator.schemas.run import Tokens

_REFUSAL_CODES = ("content_filter", "invalid_prompt", "bio_policy", "misalignment_policy_violation")
# These charge extra to cache a prompt, and by default cache all of it, though only the system text recurs.
_PAID_CACHE = re.compile(r"gpt-(5\.[6-9]|[6-9])")


class ResponsesAdapter(HostedAdapter):
    status_error = openai.APIStatusError

    def open(self, **options: Any) -> None:
        self._responses = openai.OpenAI(**options).responses.with_raw_response

    def forms(self) -> Forms:
        cache: tuple[Extra, ...] = ("explicit_cache",) if _PAID_CACHE.search(self.config.model) else ()
        extras: tuple[Extra, ...] = (*cache, "standard_tier")
        return Forms(self.config, ("json_schema", "json_object", "plain"), ("max_output_tokens",), extras)

    def create(self, request: Request, form: Form) -> httpx2.Response:
        system, user = prompts(request, form, with_schema=form.format != "json_schema")
        explicit_cache = "explicit_cache" in form.extras
        content = with_pictures(user, request, "input_text", _picture)
        asked: EasyInputMessageParam = {"role": "user", "content": content}
        turns: str | ResponseInputParam = [asked] if request.pictures else user
        # JSON mode looks for the word "JSON" in the input, and not in the instructions.
        if system and (explicit_cache or form.format == "json_object"):
            turns, system = [_opening(system, cached=explicit_cache), asked], ""
        return self._responses.create(
            model=self.config.model,
            max_output_tokens=form.cap,
            instructions=system or openai.omit,
            input=turns,
            text=_reply_format(request, form),
            reasoning={"effort": form.effort} if form.effort else openai.omit,
            service_tier=service_tier(form) or openai.omit,
            prompt_cache_options={"mode": "explicit"} if explicit_cache else openai.omit,
            store=False,
        ).http_response

    def completion(self, reply: Body, form: Form, tokens: Tokens | None) -> Completion | None:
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


def _picture(jpeg: str) -> Body:
    return {"type": "input_image", "image_url": data_url(jpeg), "detail": "high"}


def _opening(system: str, *, cached: bool) -> EasyInputMessageParam:
    if not cached:
        return {"role": "system", "content": system}
    return {
        "role": "developer",
        "content": [{"type": "input_text", "text": system, "prompt_cache_breakpoint": {"mode": "explicit"}}],
    }


def _reply_format(request: Request, form: Form) -> ResponseTextConfigParam | openai.Omit:
    if request.reply_type and form.format == "json_schema":
        schema = strict_schema(request.reply_type)
        return {"format": {"type": "json_schema", "name": request.step, "schema": schema, "strict": True}}
    return {"format": {"type": "json_object"}} if form.format == "json_object" else openai.omit
