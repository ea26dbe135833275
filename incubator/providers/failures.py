"""What a vendor's error means for the run: wait, retire the provider, or give up one call."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from incubator.errors import CallError, ProviderDown, Rejected, Transient, Unexplained
from incubator.providers.payload import count_at, dig, items_at, text_at

_MOST_CHARACTERS = 4000

# Named errors, with the status that each stands for when it arrives inside a 200.
_STATUS_OF = {
    "invalid_request_error": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "model_not_found": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_ACCOUNT_CODE = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage|hard)_limit_(exceeded|reached)|PerDay"
    r"|billing_(required|not_active)|organization_on_hold|invalid_api_key|API_KEY_INVALID"
    r"|model_(not_found|decommissioned)"
)
_EMPTY_ACCOUNT = re.compile(
    r"credit balance is too low|insufficient (balance|credits)|credits are depleted|free-models-per-day"
    r"|reached your specified .{0,20}usage limits|exceeded its .{0,20}spending cap",
    re.IGNORECASE,
)
# Some vendors answer a bad key or model with a plain 400.
_BAD_SEAT = re.compile(
    r"api key (not valid|expired)|(invalid|incorrect|valid) api key|location is not supported"
    r"|organization has been disabled|(invalid|unknown|not a valid) model|supported api model names"
    r"|\bmodel( \S+)? (does not exist|not exist|not found|has been (retired|decommissioned))",
    re.IGNORECASE,
)
_ONE_PROMPT = re.compile(r"flagged|moderation", re.IGNORECASE)
_SIZE_OR_CONTENT = re.compile(
    r"too (long|large|many)|context|length|content|flagged|moderation|policy|safety", re.IGNORECASE
)
# Servers also send these with a 400, though they say nothing against the request.
_RATE_LIMIT = re.compile(r"rate.?limit", re.IGNORECASE)
_SERVER_TROUBLE = re.compile(
    r"failed to load|is (still )?loading|unloaded|crashed|cancell?ed|timed out|overloaded|try again later",
    re.IGNORECASE,
)
_BAD_GENERATION = re.compile(r"(validate|parse|tool_use)_failed|failed[ _](to generate|generation)", re.I)
_PICTURES = re.compile(r"image|\bvision\b|modal|content.{0,40}\bstring", re.IGNORECASE)
# The account's own fix, where the vendor's words leave it out.
_ADVICE = {
    "FreeTier": "A free key allows too few calls for a run: enable billing for it.",
    "anthropic-workspace-id": "Set ANTHROPIC_WORKSPACE_ID, which is sent with ANTHROPIC_API_KEY.",
    "max price": "Every route costs more than the budget reserves: give this provider a higher `price`.",
}


@dataclass(frozen=True)
class Complaint:
    """An error in any vendor's form."""

    status: int
    """200 when the error came inside a successful reply and names no status of its own."""
    message: str
    codes: str
    """Every code, type, parameter and quota that the error names."""
    retry_after: float | None
    after_generation: bool

    @property
    def bad_generation(self) -> bool:
        """Whether the model ran, and the server turned down what it wrote."""
        return self.status in (400, 422) and bool(_BAD_GENERATION.search(f"{self.message} {self.codes}"))

    @property
    def about_pictures(self) -> bool:
        """OpenRouter says so with a 404, and llama.cpp with a 500."""
        return self.status in (400, 404, 415, 422, 500, 501) and bool(_PICTURES.search(self.message))

    @property
    def slow_grammar(self) -> bool:
        """Anthropic gave up compiling the schema, which may be its load or the schema's size."""
        return "grammar compilation timed out" in self.message.lower()


def complaint_in(body: Any, status: int, headers: Mapping[str, str], raw: str = "") -> Complaint:
    error = dig(body, "error") or body
    details = items_at(error, "details")
    codes = [text_at(error, name) for name in ("code", "type", "param", "status")]
    codes += [text_at(error, "details", "error_code"), text_at(error, "metadata", "reason")]
    for detail in details:
        codes += [text_at(detail, "reason")]
        codes += [text_at(violation, "quotaId") for violation in items_at(detail, "violations")]
    after_generation = status < 300
    if after_generation:
        named = next((_STATUS_OF[code] for code in codes if code in _STATUS_OF), 200)
        status = inner if 400 <= (inner := count_at(error, "code")) < 600 else named
    delays = [_seconds(text_at(detail, "retryDelay").removesuffix("s")) for detail in details]
    wait = next((delay for delay in (_header_delay(headers), *delays) if delay is not None), None)
    message = _message(error) or re.sub(r"<[^<>]*>", " ", raw[:_MOST_CHARACTERS]).strip() or "no message"
    return Complaint(status, message[:_MOST_CHARACTERS], " ".join(codes), wait, after_generation)


def _message(error: Any) -> str:
    if isinstance(error, str):
        return error
    # FastAPI servers list the fields they refuse; OpenRouter passes on the words of the vendor behind it.
    fields = [f"{dig(field, 'loc')}: {dig(field, 'msg')}" for field in items_at(error, "detail")]
    parts = [text_at(error, "message"), text_at(error, "detail"), *fields, text_at(error, "metadata", "raw")]
    return " ".join(part for part in parts if part)


def _header_delay(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := _seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if moment := parsedate_tz(value):
            # Measured on the server's own clock where possible, since ours may differ.
            now = parsedate_tz(headers.get("date", ""))
            return max(0.0, mktime_tz(moment) - (mktime_tz(now) if now else time.time()))
    return _seconds(value)


def _seconds(text: str) -> float | None:
    try:
        seconds = float(text)
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None


def classify(complaint: Complaint, key_variable: str | None) -> CallError:
    status, message = complaint.status, complaint.message
    said = f"HTTP {status}: {message}"
    if 300 <= status < 400:
        return ProviderDown(
            f"HTTP {status}: the server redirects, and a key is never sent on. "
            "Set base_url to the final address."
        )
    if status == 401:
        advice = f"Check the key in {key_variable}" if key_variable else "Name a key with api_key_env"
        return ProviderDown(f"{advice}. {said}")
    advice = next((fix for sign, fix in _ADVICE.items() if sign in f"{message} {complaint.codes}"), "")
    if advice and status in (400, 404):
        return ProviderDown(f"{advice} {said}")
    if status in (404, 405, 410):
        hint = "" if "model" in message.lower() else ", which on most servers ends in /v1"
        return ProviderDown(f"Check this provider's model and base_url{hint}. {said}")
    # OpenRouter: too many paid calls at once, while credit remains.
    if status == 402 and complaint.retry_after is not None:
        return Transient(said, retry_after=complaint.retry_after, rate_limited=True)
    if _ACCOUNT_CODE.search(complaint.codes) or (status < 500 and _EMPTY_ACCOUNT.search(message)):
        return ProviderDown(f"{advice} {said}".lstrip())
    if status in (402, 407) or (status == 403 and not _ONE_PROMPT.search(message)):
        return ProviderDown(said)
    if status in (400, 422) and _BAD_SEAT.search(message):
        return ProviderDown(said)
    # A call that is larger than a whole minute's allowance never fits, however long it waits.
    if message.startswith("Request too large"):
        return Rejected(said)
    limited = status == 429 or bool(_RATE_LIMIT.search(message))
    if limited or status in (200, 408, 409, 425, 499) or status >= 500 or _SERVER_TROUBLE.search(message):
        return Transient(
            said,
            retry_after=complaint.retry_after,
            rate_limited=limited,
            # A gateway that timed out may have left the model running.
            maybe_billed=complaint.after_generation or status in (504, 524),
        )
    unexplained = status in (400, 422) and not _SIZE_OR_CONTENT.search(f"{message} {complaint.codes}")
    return Unexplained(said) if unexplained else Rejected(said)
