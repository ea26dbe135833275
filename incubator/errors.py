"""Failures, split by what the caller does next."""

import os
import re
import shlex
import sys

EXIT_FAILED, EXIT_REFUSED, EXIT_PARTIAL = 1, 2, 3


def for_shell(path: os.PathLike[str]) -> str:
    """A path as a word of a command that we advise. cmd.exe knows only double quotes."""
    text = os.fspath(path)
    if sys.platform == "win32":
        return text if re.fullmatch(r"[\w:\\.-]+", text) else f'"{text}"'
    return shlex.quote(text)


class ConfigError(ValueError):
    """Refused before any pipeline call. The message names the cause and the fix."""


class CallError(Exception):
    """One attempt at a model call gave no usable answer."""


class Transient(CallError):
    """Worth sending again unchanged, within `patience`."""

    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        rate_limited: bool = False,
        unreachable: bool = False,
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.rate_limited = rate_limited
        # No connection could be made, so nothing was sent.
        self.unreachable = unreachable
        # The vendor may have done the work without saying what it used.
        self.maybe_billed = maybe_billed


class NoAnswer(Transient):
    """The model ran and was paid for, but its reply is blank or broke off. It counts against `retry_max`."""


class FormatRefused(CallError):
    """The server refused this form of request. The adapter has stepped down; send again at once."""


class ProviderDown(CallError):
    """A bad key, a withdrawn model or an empty account: no further call to this provider can work."""


class Rejected(CallError):
    """This one call cannot succeed, though the provider may serve others."""


class Unexplained(Rejected):
    """A 400 that names no fault of the request. It may be about one attempt, so it is worth a second."""


class Truncated(CallError):
    """The reply hit its output cap."""


class InvalidReply(CallError):
    """The reply is not one valid answer. The message is shown to the model when it is asked again."""


class RunStopped(CallError):
    """The run was interrupted or ran out of budget, so this call was not sent."""


class LedgerError(Exception):
    """The ledger could not be read or written. The message never holds a password."""


class ModelUnavailable(Exception):
    """A model that runs on this machine cannot be had. The message is a clause that gives the cause."""
