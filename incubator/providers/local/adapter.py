"""A seat on the embedded model."""

import hashlib
import json
import threading
from collections import Counter
from typing import Any

from incubator.errors import ProviderDown, Rejected
from incubator.providers.base import Completion, Request
from incubator.providers.local import engine
from incubator.providers.local.bounds import bounded_schema, field_guide, tidy, with_quotes_from
from incubator.providers.local.models import prepare
from incubator.schemas.run import Tokens
from incubator.schemas.settings import ProviderConfig

_PLAIN_TEXT_TOKENS = 256
# DRY penalises repeated phrases. A penalty on single tokens would also tilt scores and verdicts.
_SAMPLING = {
    "top_k": 40,
    "top_p": 0.9,
    "min_p": 0.05,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 3,
    "dry_penalty_last_n": 512,
}
# A quote repeats the prompt, which DRY would penalise.
_QUOTING_STEPS = ("assessment", "diligence")


class LocalAdapter:
    """A local seat. Call `prepare` first to show the download, or else the first `send` does it."""

    def __init__(self, config: ProviderConfig) -> None:
        self._model = config.model
        self._lock = threading.Lock()
        self._engine: engine.Engine | None = None
        self._closed = False
        self._attempts: Counter[bytes] = Counter()

    def send(self, request: Request) -> Completion:
        schema = bounded_schema(request.reply_type, request.max_output_tokens) if request.reply_type else None
        # The guide goes with the system prompt, so that it is read once and then cached.
        system = f"{request.system}\n\n{field_guide(schema)}" if schema else request.system
        schema = with_quotes_from(request.user, schema) if schema else None
        reply = self._seat().complete(
            {
                "messages": [_message("system", system), _message("user", request.user)],
                "schema": schema,
                "max_tokens": min(request.max_output_tokens, 2**30 if schema else _PLAIN_TEXT_TOKENS),
                "seed": self._seed(request),
                "temperature": 0.9 if request.step == "ideas" else 0.6,
                "chat_template_kwargs": {"enable_thinking": False},
                **_SAMPLING,
                **({"dry_multiplier": 0} if request.step in _QUOTING_STEPS else {}),
            }
        )
        if error := reply.get("error"):
            raise Rejected(
                f"llama.cpp could not serve this call with {self._model}: {error['message'][:300]}. "
                "If this repeats, name another model."
            )
        choice, usage = reply["choices"][0], reply["usage"]
        text = choice["message"].get("content") or ""
        tokens = Tokens(
            input=usage["prompt_tokens"],
            output=usage["completion_tokens"],
            cached=usage.get("prompt_tokens_details", {}).get("cached_tokens", 0),
        )
        if choice["finish_reason"] == "length":
            return Completion(text, "truncated", tokens)
        if schema:
            try:
                text = json.dumps(tidy(json.loads(text), schema), ensure_ascii=False)
            except (ValueError, KeyError):
                return Completion(text, "failed", tokens, "The model's reply did not follow its grammar.")
        return Completion(text, "complete", tokens, mode="grammar" if schema else "plain")

    def close(self) -> None:
        with self._lock:
            held, self._engine, self._closed = self._engine, None, True
        if held:
            engine.release(held)

    def _seat(self) -> engine.Engine:
        with self._lock:
            if self._closed:
                raise ProviderDown("The local model has been closed.")
            if self._engine is None:
                self._engine = engine.acquire(prepare(self._model, lambda message: None).path)
            return self._engine

    def _seed(self, request: Request) -> int:
        """The same call gets the same seed in every run, and a new one each time it is sent again."""
        call = hashlib.sha256(json.dumps([request.key, request.user]).encode()).digest()
        with self._lock:
            self._attempts[call] += 1
            return (int.from_bytes(call[:4]) + self._attempts[call]) % 2**31


def _message(role: str, text: str) -> dict[str, Any]:
    # llama.cpp reads <|im_end|> and its like as the end of a turn, even inside quoted material.
    return {"role": role, "content": text.replace("<|", "< |").encode(errors="replace").decode()}
