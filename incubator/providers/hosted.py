"""What the three hosted protocols share: one attempt through an SDK's client, and what came of it."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import httpx2

from incubator.errors import CallError, FormatRefused, Rejected, Transient
from incubator.providers.base import Completion, Request
from incubator.providers.endpoint import DUMMY_KEY, resolve
from incubator.providers.failures import Complaint, classify, complaint_in
from incubator.providers.forms import Form, Forms
from incubator.providers.payload import decode, dig
from incubator.providers.reply_schema import format_note
from incubator.providers.sdk import client_class
from incubator.providers.transport import ErrorStatus, Transport
from incubator.schemas.run import Tokens
from incubator.schemas.settings import ProviderConfig

MAX_MESSAGE_CHARACTERS = 500

Body = dict[str, Any]


class HostedAdapter(ABC):
    """Calls the SDK's `post`. Its typed methods are slow to import, and trust a reply's shape."""

    sdk: ClassVar[tuple[str, str]]
    path: ClassVar[str]

    def __init__(self, config: ProviderConfig, timeout: float) -> None:
        self.model = config.model
        self.endpoint = resolve(config)
        self._forms = self.forms()
        transport = Transport(self.endpoint, timeout)
        # The transport adds the real key, so nothing that an SDK logs or raises can hold it.
        self._client = client_class(*self.sdk)(
            api_key=DUMMY_KEY,
            base_url=self.endpoint.base_url,
            max_retries=0,
            timeout=timeout,
            http_client=httpx2.Client(transport=transport, trust_env=False),
        )

    @abstractmethod
    def forms(self) -> Forms: ...

    @abstractmethod
    def body(self, request: Request, form: Form) -> Body:
        """The request, but for the model and the cap."""

    @abstractmethod
    def completion(self, reply: Body, tokens: Tokens | None) -> Completion | None:
        """None if the reply holds no generation."""

    @abstractmethod
    def tokens(self, counts: Any) -> Tokens | None: ...

    def error_in(self, reply: Body) -> Any:
        return reply.get("error")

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
        self._client.close()

    def _attempt(self, request: Request) -> Completion | CallError:
        form = self._forms.current(request)
        body = {"model": self.model, **self.body(request, form), form.cap_field: form.cap}
        response = self._post(body)
        if isinstance(response, CallError):
            return response
        reply = decode(response.content)
        if not response.is_success:
            complaint = complaint_in(reply, response.status_code, response.headers, response.text)
            return self._failure(request, form, complaint)
        tokens = self.tokens(dig(reply, "usage"))
        completion = self.completion(reply, tokens) if isinstance(reply, dict) else None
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

    def _post(self, body: Body) -> httpx2.Response | CallError:
        try:
            response: httpx2.Response = self._client.post(self.path, body=body, cast_to=httpx2.Response)
        except Exception as error:
            # An SDK may wrap what the transport raised in an error of its own.
            for cause in (error, error.__cause__):
                if isinstance(cause, ErrorStatus):
                    return cause.response
                if isinstance(cause, CallError):
                    return cause
            cause = error.__cause__ or error
            return Rejected(f"The request could not be made: {type(cause).__name__}: {cause}")
        return response

    def _failure(self, request: Request, form: Form, complaint: Complaint) -> Completion | CallError:
        # OpenAI's chat endpoint, when thinking used the whole cap.
        if complaint.status == 400 and "output limit was reached" in complaint.message:
            return Completion("", "truncated", None, complaint.message)
        if self._forms.step_down(request, form, complaint):
            return FormatRefused(f"HTTP {complaint.status}: {complaint.message}")
        return classify(complaint, self.endpoint.key_variable)

    def _presentable(self, message: str) -> str:
        """One short line without keys. Cut only after scrubbing, so that no part of a key is left."""
        words = self.endpoint.scrub(message)[: 4 * MAX_MESSAGE_CHARACTERS].split()
        line = "".join(filter(str.isprintable, " ".join(words)))
        return line if len(line) <= MAX_MESSAGE_CHARACTERS else line[: MAX_MESSAGE_CHARACTERS - 3] + "..."


def system_prompt(request: Request, *, with_schema: bool) -> str:
    return request.system + (format_note(request.reply_type) if request.reply_type and with_schema else "")


def turns(system: str, user: str) -> list[Body]:
    opening = [{"role": "system", "content": system}] if system else []
    return [*opening, {"role": "user", "content": user}]
