"""What the three hosted protocols share: one attempt through an SDK's client, and what came of it."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Literal

import httpx2

from incubator.errors import CallError, FormatRefused, Rejected, Transient, Unexplained
from incubator.providers.base import MAX_REPLY_BYTES, Completion, Request
from incubator.providers.endpoint import DUMMY_KEY, resolve
from incubator.providers.failures import Complaint, classify, complaint_in
from incubator.providers.forms import Form, Forms
from incubator.providers.payload import decode, dig, text_at
from incubator.providers.reply_schema import format_note
from incubator.providers.transport import Transport
from incubator.schemas.run import Tokens
from incubator.schemas.settings import ProviderConfig

CONNECT_SECONDS = 20
MAX_MESSAGE_CHARACTERS = 500
PROMPT_CUT = (
    "The server counted far fewer tokens than it was sent, so it seems to cut long prompts, and this seat "
    "may have judged work that it read only in part. Raise its context to 32,000 tokens or more "
    "(for Ollama, OLLAMA_CONTEXT_LENGTH) and start a new run."
)

# Some servers quote the request that they refuse.
_ECHOED_JPEG = re.compile(r"/9j/[\w+/=]*")

Body = dict[str, Any]


class HostedAdapter(ABC):
    """A model behind an SDK. Its replies are read raw, since many servers break the SDK's reply types."""

    status_error: ClassVar[type[Any]]
    """What the SDK raises for any status but 2xx."""

    def __init__(self, config: ProviderConfig, timeout: float, max_price: tuple[float, float] | None) -> None:
        self.config, self.max_price = config, max_price
        self.endpoint = resolve(config)
        self._forms = self.forms()
        transport = Transport(
            self.endpoint.base_url, self.endpoint.sign, timeout, MAX_REPLY_BYTES, "call_timeout"
        )
        self._http = httpx2.Client(transport=transport, trust_env=False)
        self.open(
            # The transport adds the real key, so nothing that an SDK logs or raises can hold it.
            api_key=DUMMY_KEY,
            base_url=self.endpoint.base_url,
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=min(CONNECT_SECONDS, timeout)),
            http_client=self._http,
        )

    @abstractmethod
    def open(self, **options: Any) -> None:
        """Makes the SDK's client."""

    @abstractmethod
    def forms(self) -> Forms: ...

    @abstractmethod
    def create(self, request: Request, form: Form) -> httpx2.Response: ...

    @abstractmethod
    def completion(self, reply: Body, form: Form, tokens: Tokens | None) -> Completion | None:
        """What the model wrote and how it ended, or None if the reply holds no generation."""

    @abstractmethod
    def tokens(self, counts: Any) -> Tokens | None: ...

    def error_in(self, reply: Body) -> Any:
        return reply.get("error")

    def charged_usd(self, counts: Any) -> float | None:
        return None

    def send(self, request: Request) -> Completion:
        outcome = self._attempt(request)
        if isinstance(outcome, Completion):
            # Half a surrogate pair is valid in JSON but cannot be written to a file.
            text = self.endpoint.scrub(outcome.text, shortest=16).encode(errors="replace").decode()
            return replace(outcome, text=text, detail=self._presentable(outcome.detail))
        # Prefect logs and stores an exception's whole chain, so this is a new one, raised outside `except`.
        error = type(outcome)(self._presentable(str(outcome)))
        vars(error).update(vars(outcome))
        raise error from None

    def close(self) -> None:
        """Calls still in flight end at once, as Transient."""
        self._http.close()

    def _attempt(self, request: Request) -> Completion | CallError:
        form = self._forms.current(request)
        response = self._post(request, form)
        outcome = response if isinstance(response, CallError) else self._outcome(request, form, response)
        if isinstance(outcome, Transient) and "flex" in form.extras and _lacks_capacity(outcome):
            self._forms.leave_flex(request)
            return outcome if outcome.maybe_billed else FormatRefused(str(outcome))
        if isinstance(outcome, CallError):
            return outcome
        if outcome.ending in ("complete", "failed"):
            self._forms.note_reply(form, blank=not outcome.text.strip())
        cut = [PROMPT_CUT] if outcome.tokens and _was_cut(request, outcome.tokens.input) else []
        return replace(outcome, mode=form.format, warnings=(*self._forms.warnings(request, form), *cut))

    def _post(self, request: Request, form: Form) -> httpx2.Response | CallError:
        try:
            return self.create(request, form)
        except Exception as error:
            if isinstance(error, self.status_error):
                response: httpx2.Response = error.response
                return response
            # An SDK may wrap what the transport raised in an error of its own.
            cause = error.__cause__ or error
            if isinstance(cause, CallError):
                return cause
            return Rejected(f"The request could not be made: {type(cause).__name__}: {cause}")

    def _outcome(self, request: Request, form: Form, response: httpx2.Response) -> Completion | CallError:
        reply = decode(response.content)
        if not response.is_success:
            complaint = complaint_in(reply, response.status_code, response.headers, response.text)
            return self._failure(request, form, complaint)
        outcome = self._generation(request, form, reply, response)
        if isinstance(outcome, CallError):
            return outcome
        tier = text_at(reply, "service_tier") or response.headers.get("x-gemini-service-tier", "")
        return replace(outcome, tier=tier.lower(), charged_usd=self.charged_usd(dig(reply, "usage")))

    def _generation(
        self, request: Request, form: Form, reply: Any, response: httpx2.Response
    ) -> Completion | CallError:
        tokens = self.tokens(dig(reply, "usage"))
        completion = self.completion(reply, form, tokens) if isinstance(reply, dict) else None
        if completion and completion.ending == "refused":
            return completion
        if isinstance(reply, dict) and (error := self.error_in(reply)):
            complaint = complaint_in({"error": error}, 200, response.headers)
            failure = self._failure(request, form, complaint)
            if tokens and isinstance(failure, Transient):
                return Completion("", "failed", tokens, complaint.message)
            if tokens and isinstance(failure, Rejected):
                return Completion("", "refused", tokens, complaint.message)
            return failure
        if completion:
            return completion
        kind = "nothing" if not response.content.strip() else "no completion" if reply else "no JSON"
        message = f"{self.endpoint.host} answered with {kind}. If that persists, check base_url."
        return Completion("", "failed", tokens, message) if tokens else Transient(message, maybe_billed=True)

    def _failure(self, request: Request, form: Form, complaint: Complaint) -> Completion | CallError:
        # OpenAI's chat endpoint, when thinking used the whole cap.
        if complaint.status == 400 and "output limit was reached" in complaint.message:
            return Completion("", "truncated", None, complaint.message)
        if complaint.bad_generation:
            return Completion("", "failed", None, complaint.message)
        if request.pictures and complaint.about_pictures:
            return Rejected(f"It refuses pictures. HTTP {complaint.status}: {complaint.message}")
        error = classify(complaint, self.endpoint.key_variable)
        # Such trouble may name a grammar or a schema, and still be no fault of the form.
        passing = isinstance(error, Transient) and (error.rate_limited or complaint.status < 500)
        unexplained = isinstance(error, Unexplained) and not complaint.after_generation
        suspect = complaint.slow_grammar or not passing
        if suspect and self._forms.step_down(request, form, complaint, unexplained=unexplained):
            return FormatRefused(f"HTTP {complaint.status}: {complaint.message}")
        return error

    def _presentable(self, message: str) -> str:
        """One short line without keys. Cut only after scrubbing, so that no part of a key is left."""
        words = _ECHOED_JPEG.sub("...", self.endpoint.scrub(message)[: 4 * MAX_MESSAGE_CHARACTERS]).split()
        line = "".join(filter(str.isprintable, " ".join(words)))
        return line if len(line) <= MAX_MESSAGE_CHARACTERS else line[: MAX_MESSAGE_CHARACTERS - 3] + "..."


def prompts(request: Request, form: Form, *, with_schema: bool) -> tuple[str, str]:
    """The system text and the user's. A model with no system role gets both as the user's."""
    system = request.system + (format_note(request.reply_type) if request.reply_type and with_schema else "")
    return (system, request.user) if "system_role" in form.extras else ("", f"{system}\n\n{request.user}")


def cache_marked(system: str) -> Any:
    """The system text in the form that Claude caches."""
    return [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]


def service_tier(form: Form) -> Literal["flex", "default"] | None:
    """The tier to ask for. Where none is named, OpenAI applies the project's, which may cost double."""
    return "flex" if "flex" in form.extras else "default" if "standard_tier" in form.extras else None


def _lacks_capacity(error: Transient) -> bool:
    """An ordinary rate limit names its delay, and would hold at the standard price too."""
    return not error.unreachable and (error.retry_after is None or "unavailable" in str(error).lower())


def _was_cut(request: Request, counted: int) -> bool:
    """Prose has four or five characters to a token. A context window is mostly a power of two."""
    characters = len(" ".join(f"{request.system} {request.user}".split()))
    at_a_window = abs(counted - 2 ** round(math.log2(counted))) <= 4
    return counted >= 500 and characters > counted * (5 if at_a_window else 7)
