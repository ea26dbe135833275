"""One search across its attempts, under the same gate and budget as a model's call."""

import time
from contextlib import ExitStack
from typing import Any, TypeVar

from incubator.calls.attempt import Attempts
from incubator.calls.sending import admitted
from incubator.errors import CallError, Transient
from incubator.evidence import search
from incubator.providers.base import Completion, Request
from incubator.schemas.evidence import Query

R = TypeVar("R", covariant=True)


class SearchAttempts(Attempts[R]):
    """The call's prompt is the query, as JSON."""

    _tries = 0

    def _send(self, slot: ExitStack, earlier: list[object]) -> dict[str, Any]:
        run, call, config = self.run, self.call, self.run.settings.search
        assert config
        request = Request(call.key, call.step, "", "", None, 0)
        with admitted(run, call.provider, request, call.ahead, slot=slot) as sending:
            self.emit("call_started")
            self._tries += 1
            started = time.monotonic()
            try:
                found = search(config, Query.model_validate_json(call.prompt.user))
            except CallError as error:
                sending.billed = isinstance(error, Transient) and error.maybe_billed
                self._tell_gate(error)
                raise
            sending.completion = Completion("", "complete", None, charged_usd=found.usd)
            sending.billed = sending.usable = True
            sending.seconds = round(time.monotonic() - started, 3)
            run.outages[call.provider].end()
        return found.model_dump(mode="json")

    def wait_before_retry(self, error: CallError) -> float | None:
        """The run can go on without a search, so it does not wait out `patience` for one."""
        return (
            super().wait_before_retry(error) if self._tries < self.run.settings.pipeline.retry_max else None
        )

    def final_words(self, error: CallError) -> str:
        return str(error)
