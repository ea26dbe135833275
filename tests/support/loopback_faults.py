"""The ways a call can go wrong, and what each does to the text of an answer."""

import json
import random
from dataclasses import dataclass, field

HARMLESS = (
    *("fence", "prose", "think", "enum_case", "string_scores", "float_scores", "sentence_list"),
    *("extra_fields", "commentary", "thinking_block"),
)
UNUSABLE = ("truncated", "missing_field", "out_of_range", "two_answers", "blank", "finish_error")
TRANSPORT = (
    *("rate_limit", "gemini_per_minute", "overloaded", "unavailable", "server_error", "drop"),
    *("drop_mid_body", "error_200", "html_200", "empty_200"),
)
PERMANENT = ("bad_key", "unknown_model", "no_credit", "spend_limit", "gemini_per_day")
# Left out of `disturb`: these end the call for good, or need a short `call_timeout`.
OTHER = ("refusal", "context_too_long", "hang", "trickle", "trickle_headers", "oversized", "no_usage", "raw")
RECOVERABLE = HARMLESS + UNUSABLE + TRANSPORT

_SCORES = ("score", "readiness_score", "conviction_score")
_ENUMS = ("decision", "winner", "severity", "action")


@dataclass(frozen=True)
class Fault:
    kind: str
    retry_after: float = 0.05
    """Seconds, for the rate limits."""
    billed: bool = False
    """Charge for an attempt that reports no usage, as a vendor may after a drop or a hang."""
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    """`raw` sends `status`, `headers` and `body` (bytes, or anything else as JSON) as they are."""

    def __post_init__(self):
        if self.kind not in RECOVERABLE + PERMANENT + OTHER:
            raise ValueError(f"No fault is called {self.kind!r}.")


def disturb(rate, seed=0, kinds=RECOVERABLE):
    """Disturbs that share of attempts, preflight aside, the same way in every run.

    Only a call's first two attempts can be unusable, so the default `retry_max` always recovers.
    """

    def fault(call):
        rng = random.Random(f"{seed}/{call.id}/{call.attempt}")
        if call.step == "preflight" or rng.random() >= rate:
            return None
        allowed = [kind for kind in kinds if call.attempt < 2 or kind not in UNUSABLE]
        return Fault(rng.choice(allowed), retry_after=rng.randint(1, 10) / 100) if allowed else None

    return fault


def decoy(answer):
    """A valid answer that was not meant, so that a reader which takes it is caught."""

    def other(key, value):
        if key in _SCORES:
            return (value + 4) % 10 + 1
        return f"Draft. {value}" if isinstance(value, str) and " " in value else value

    changed = _changed(answer, other)
    if "proposed_terms" in answer:
        changed["conviction_score"] = {"invest": (7, 8), "pass": (1, 2)}[answer["decision"]][
            answer["conviction_score"] % 2
        ]
    return json.dumps(changed)


def written(answer, kind):
    """The reply's text. A fault with nothing to act on in this answer leaves it clean, or invalid."""
    if answer is None:
        return "OK"
    if kind == "out_of_range" and not any(key in answer for key in _SCORES):
        kind = "missing_field"
    if kind == "missing_field":
        # A founder's drafts are not missed.
        return json.dumps(dict([item for item in answer.items() if "drafts" not in item[0]][1:]))
    if kind == "extra_fields":
        return json.dumps({"confidence": "high", **answer, "notes": ["None."]})
    if kind in _FIELD_CHANGES:
        keys, change = _FIELD_CHANGES[kind]
        return json.dumps(_changed(answer, lambda key, value: change(value) if key in keys else value))
    text = json.dumps(answer)
    match kind:
        case "fence":
            return f"```json\n{text}\n```"
        case "prose":
            return f"Here is my assessment:\n\n{text}\n\nTell me if you need more."
        case "think":
            return f"<think>A first try: {decoy(answer)} No, that is off.</think>\n{text}"
        case "two_answers":
            return f"{decoy(answer)}\n\n{text}"
        case "truncated":
            return text[:-2]
        case "finish_error":
            return decoy(answer)
        case "blank":
            return " \n  "
    return text


def _changed(value, change, key=""):
    if isinstance(value, dict):
        return {name: _changed(part, change, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_changed(part, change) for part in value]
    return change(key, value)


_FIELD_CHANGES = {
    "enum_case": (_ENUMS, str.swapcase),
    "string_scores": (_SCORES, str),
    "float_scores": (_SCORES, float),
    "out_of_range": (_SCORES, lambda score: score * 10 + 5),
    "sentence_list": (
        ("summary", "suggestion", "solution", "strength", "rationale", "five_year_vision"),
        lambda text: text.replace(". ", ".\0").split("\0"),
    ),
}
