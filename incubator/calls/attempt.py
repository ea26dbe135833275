"""One call across its attempts: what to send next, and whether another try is worth it."""

import random
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar

from incubator.calls.call import Call
from incubator.calls.context import CallContext
from incubator.calls.sending import Sending, admitted
from incubator.errors import (
    CallError,
    FormatRefused,
    InvalidReply,
    NoAnswer,
    ProviderDown,
    Rejected,
    Transient,
    Truncated,
    Unexplained,
)
from incubator.prompts.loader import blind, correction
from incubator.providers.base import Completion, Request
from incubator.providers.reader import read_reply
from incubator.schemas.run import ProgressEvent
from incubator.schemas.settings import MAX_OUTPUT_TOKENS
from incubator.store import layout

R = TypeVar("R", covariant=True)

FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.5, 60
MAX_FORMAT_CHANGES = 16
# The last of a budget may buy a call with its output cap divided by up to this.
MOST_CAP_REDUCTION = 8


class Attempts(Generic[R]):
    """A plain class, so that Prefect passes it to every attempt as it is."""

    def __init__(self, run: CallContext, call: Call[R]) -> None:
        self.run = run
        self.call = call
        self.slot = ExitStack()
        """Its place at the gate, which an attempt that succeeds keeps until its answer is stored."""
        own_caps = {seat.name: seat.max_output_tokens for seat in run.settings.providers}
        self._cap = own_caps.get(call.provider) or call.output_cap
        self._least_cap = self._cap // MOST_CAP_REDUCTION
        self._sent_cap = self._cap
        self._correction = ""
        self._unusable = self._transients = self._format_changes = self._unexplained = 0
        self._troubled_since: float | None = None

    def attempt(self) -> dict[str, Any]:
        transcript = self.run.folder.read_transcript(self.call.key) or {}
        if answer := transcript.get("answer"):
            # In format version 1, this may be the only copy.
            return dict(answer)
        with ExitStack() as slot:
            answer = self._send(slot, transcript.get("attempts", []))
            self.slot = slot.pop_all()
        return answer

    def _send(self, slot: ExitStack, earlier: list[object]) -> dict[str, Any]:
        run, call = self.run, self.call
        user = blind(call.prompt.user, (provider.model for provider in run.settings.providers))
        request = Request(
            call.key, call.step, call.prompt.system, user, call.reply_type, self._cap, call.bulk
        )
        corrected = replace(request, user=user + self._correction, pictures=call.pictures())
        with admitted(run, call.provider, corrected, call.ahead, self._least_cap, slot) as sending:
            self._sent_cap = sending.request.max_output_tokens
            self.emit("call_started")
            try:
                answer = self._read(sending.send())
            except CallError as error:
                # Before the slot is free, so that no other call slips through to this provider.
                self._tell_gate(error)
                self._log(earlier, request, sending, error)
                raise
            sending.usable = True
            self._log(earlier, request, sending, None)
            run.outages[call.provider].end()
            run.gate.speed_up(call.provider)
        return answer

    def wait_before_retry(self, error: CallError) -> float | None:
        """None when there is to be no other attempt."""
        if isinstance(error, FormatRefused):
            self._format_changes += 1
            return 0 if self._format_changes <= MAX_FORMAT_CHANGES else None
        if isinstance(error, Truncated):
            cut_by_budget = self._sent_cap < self._cap
            self._least_cap = min(self._sent_cap * 2, MAX_OUTPUT_TOKENS)
            self._cap = max(self._cap, self._least_cap)
            if cut_by_budget:
                return 0
        if isinstance(error, InvalidReply):
            self._correction = correction(str(error))
        if isinstance(error, Unexplained):
            self._unexplained += 1
            return self._usual_backoff() if self._unexplained == 1 else None
        if isinstance(error, Truncated | InvalidReply | NoAnswer):
            self._unusable += 1
            if self._unusable >= self.run.settings.pipeline.retry_max:
                return None
            # Such an attempt has its own limit, so the end of patience ends only its waiting.
            return (self._backoff(error) or 0) if isinstance(error, NoAnswer) else 0
        return self._backoff(error) if isinstance(error, Transient) else None

    def final_words(self, error: CallError) -> str:
        if isinstance(error, Truncated | InvalidReply | NoAnswer):
            return f"No usable reply within retry_max ({self._unusable}): {error}"
        if isinstance(error, Transient):
            patience, retired = self.run.settings.pipeline.patience, self.run.gate.retired(self.call.provider)
            return retired or f"No answer within patience ({patience:g} s): {error}"
        return str(error)

    def emit(
        self, kind: Literal["call_started", "call_finished", "call_retried", "call_failed"], detail: str = ""
    ) -> None:
        call = self.call
        self.run.events.emit(
            ProgressEvent(
                type=kind,
                stage=call.stage,
                step=call.step,
                provider=call.provider,
                idea_id=call.idea_id,
                message=f"{call.label}: {detail}" if detail else call.label,
                data={"call": call.key, "founder": call.founder, "spent_usd": self.run.meter.spent},
            )
        )

    def _read(self, completion: Completion) -> dict[str, Any]:
        if completion.ending == "truncated":
            raise Truncated(f"the reply was cut off at {self._sent_cap:,} tokens.")
        if completion.ending == "refused":
            raise Rejected(f"The model refused. {completion.detail}".strip())
        if completion.ending == "failed" or not completion.text.strip():
            raise NoAnswer(completion.detail or "The reply was empty.")
        return read_reply(completion.text, self.call.reply_type).model_dump(mode="json")

    def _tell_gate(self, error: CallError) -> None:
        provider, patience = self.call.provider, self.run.settings.pipeline.patience
        if isinstance(error, ProviderDown):
            return self._retire(str(error))
        if not isinstance(error, Transient):
            return self.run.outages[provider].end()
        down_for = self.run.outages[provider].failed(self.call.key)
        if error.rate_limited and (error.retry_after or 0) > patience:
            self._retire(f"It asks for a wait of {error.retry_after:g} s, past patience. {error}")
        elif down_for is not None and down_for >= patience:
            self._retire(self.final_words(error))
        elif error.rate_limited:
            self.run.gate.slow_down(provider, min(error.retry_after or self._usual_backoff(), patience))
        elif down_for is not None and error.maybe_billed:
            # Each such attempt keeps its worst case, so at full speed they would use up everyone's budget.
            self.run.gate.slow_down(provider, min(down_for, LONGEST_BACKOFF_SECONDS, patience - down_for))
        return None

    def _usual_backoff(self) -> float:
        return float(min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** min(self._transients, 20)))

    def _backoff(self, error: Transient) -> float | None:
        now = time.monotonic()
        self._troubled_since = self._troubled_since or now
        left = self.run.settings.pipeline.patience - (now - self._troubled_since)
        if left <= (error.retry_after or 0):
            return None
        # Jitter only ever adds to the server's own delay.
        wait = (error.retry_after or self._usual_backoff()) * random.uniform(1, 1.25)
        self._transients += 1
        return min(wait, left)

    def _retire(self, why: str) -> None:
        reason = f"{self.call.provider} was retired. {why}"
        if self.run.gate.retire(self.call.provider, reason):
            self.run.events.emit(
                ProgressEvent(
                    type="warning", stage=self.call.stage, provider=self.call.provider, message=reason
                )
            )

    def _log(
        self, earlier: list[object], request: Request, sending: Sending, error: CallError | None
    ) -> None:
        completion = sending.completion
        attempt = {
            "at": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": sending.seconds,
            "max_output_tokens": self._sent_cap,
            "added_to_prompt": self._correction.strip() or None,
            "reply": completion.text if completion else None,
            "ending": completion.ending if completion else None,
            "mode": completion.mode if completion else None,
            "error": str(error) if error else None,
            "tokens": completion.tokens.model_dump() if completion and completion.tokens else None,
        }
        transcript = {
            "call": self.call.label,
            "provider": self.call.provider,
            "model": self.run.settings.provider(self.call.provider).model,
            "system": request.system,
            "user": request.user,
            "attempts": [*earlier, attempt],
        }
        with self.run.writing():
            self.run.folder.write_json(layout.transcript(self.call.key), transcript)
