"""Chat Completions, as served by DeepSeek, Gemini, OpenRouter, Ollama, vLLM and others."""

import re
from typing import Any

import httpx2
import openai
from openai.types.chat.completion_create_params import ResponseFormat

from incubator.providers import vendors
from incubator.providers.base import Completion, Request
from incubator.providers.forms import Form, Format, Forms
from incubator.providers.hosted import Body, HostedAdapter, cache_marked, prompts, service_tier
from incubator.providers.payload import amount_at, count_at, decode, dig, items_at, joined, text_at, usage
from incubator.providers.pictures import data_url, with_pictures
from incubator.providers.reply_schema import anthropic_schema, strict_schema
from incubator.schemas.run import Tokens

DEEPSEEK, OPENROUTER = vendors.DEEPSEEK.host, vendors.OPENROUTER.host
_OPENAI_HOSTS = (vendors.OPENAI.host, vendors.AZURE_HOSTS)
# Elsewhere a schema may only constrain the tokens, so the model would never read its descriptions.
_HOSTS_THAT_SHOW_THE_SCHEMA = (*_OPENAI_HOSTS, vendors.GEMINI.host)

# Servers add finish reasons freely. One that names no trouble leaves the reply to be validated.
_TRUNCATED = re.compile(r"length|max_tokens")
_REFUSED = re.compile(r"filter|refusal|safety|recitation|prohibited|blocklist|sensitive")
_FAILED = re.compile(r"error|insufficient|abort|cancel|timeout|malformed")
_THINKING = re.compile(r"\s*<(think|thought)>.*?</\1>\s*", re.DOTALL)


class ChatAdapter(HostedAdapter):
    status_error = openai.APIStatusError

    def open(self, **options: Any) -> None:
        self._completions = openai.OpenAI(**options).chat.completions.with_raw_response

    def forms(self) -> Forms:
        formats: tuple[Format, ...] = ("json_schema", "json_object", "plain")
        cap_fields = ("max_tokens", "max_completion_tokens")
        if self.endpoint.host.endswith(_OPENAI_HOSTS):
            return Forms(self.config, formats, cap_fields[::-1], ("standard_tier",))
        return Forms(self.config, formats[1:] if self.endpoint.host == DEEPSEEK else formats, cap_fields)

    def create(self, request: Request, form: Form) -> httpx2.Response:
        host = self.endpoint.host
        shown = form.format == "json_schema" and host.endswith(_HOSTS_THAT_SHOW_THE_SCHEMA)
        system, user = prompts(request, form, with_schema=not shown)
        # Claude caches only what is marked, and OpenRouter passes the mark on.
        brief = cache_marked(system) if host == OPENROUTER and "claude" in self.config.model else system
        opening: Any = [{"role": "system", "content": brief}] if system else []
        extra: Body = {}
        if host == OPENROUTER:
            extra["provider"] = self._routes(form)
        if host == DEEPSEEK and form.effort == "none":
            extra["thinking"] = {"type": "disabled"}
        return self._completions.create(
            model=self.config.model,
            messages=[*opening, {"role": "user", "content": with_pictures(user, request, "text", _picture)}],
            max_tokens=form.cap if form.cap_field == "max_tokens" else openai.omit,
            max_completion_tokens=openai.omit if form.cap_field == "max_tokens" else form.cap,
            reasoning_effort=form.effort if form.effort and "thinking" not in extra else openai.omit,
            service_tier=service_tier(form) or openai.omit,
            response_format=self._reply_format(request, form),
            extra_body=extra,
        ).http_response

    def _reply_format(self, request: Request, form: Form) -> ResponseFormat | openai.Omit:
        if request.reply_type and form.format == "json_schema":
            schema = (anthropic_schema if "claude" in self.config.model else strict_schema)(
                request.reply_type
            )
            return {
                "type": "json_schema",
                "json_schema": {"name": request.step, "schema": schema, "strict": True},
            }
        return {"type": "json_object"} if form.format == "json_object" else openai.omit

    def _routes(self, form: Form) -> Body:
        """OpenRouter's hosts for one model differ in what they honour and in what they charge."""
        routes: Body = {"require_parameters": form.format != "plain"}
        if self.max_price:
            prompt, completion = self.max_price
            routes["max_price"] = {"prompt": f"{prompt:g}", "completion": f"{completion:g}"}
        return routes

    def charged_usd(self, counts: Any) -> float | None:
        if self.endpoint.host != OPENROUTER or (cost := amount_at(counts, "cost")) is None:
            return None
        # With the user's own key, `cost` is only OpenRouter's fee.
        path = ("cost_details", "upstream_inference_cost")
        upstream = amount_at(counts, *path) if dig(counts, "is_byok") else 0
        return None if upstream is None else cost + upstream

    def error_in(self, reply: Body) -> Any:
        return reply.get("error") or dig(_choice(reply), "error")

    def completion(self, reply: Body, form: Form, tokens: Tokens | None) -> Completion | None:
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
        if not text.strip() and form.format == "json_schema":
            text = _answer_filed_as_thinking(message)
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


def _picture(jpeg: str) -> Body:
    return {"type": "image_url", "image_url": {"url": data_url(jpeg)}}


def _answer_filed_as_thinking(message: Any) -> str:
    """A schema leaves a model no way to end its thinking, so LM Studio reports the answer as that."""
    thinking = text_at(message, "reasoning_content") or text_at(message, "reasoning")
    return thinking if isinstance(decode(thinking.encode(errors="replace")), dict) else ""


def _choice(reply: Body) -> Any:
    return next(iter(items_at(reply, "choices")), None)
