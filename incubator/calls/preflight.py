"""Checks every provider at once, before any pipeline call."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from incubator.calls.attempt import MAX_FORMAT_CHANGES
from incubator.calls.context import CallContext
from incubator.calls.sending import admitted
from incubator.config.problems import refusal
from incubator.errors import FormatRefused, ProviderDown, Rejected, RunStopped, Transient
from incubator.providers.base import Request
from incubator.schemas.run import Gap
from incubator.schemas.settings import Roles

PROBE_SECONDS = 30
# A real request, since a list of models says nothing of an empty account.
_PROBE = Request("preflight", "preflight", "Answer in one word.", "Say ok.", None, max_output_tokens=16)


def preflight(run: CallContext, *, probe: bool, unattended: bool) -> None:
    """Refuses the run, unless nobody is there to fix it and the other providers can fill the roles."""
    names = [provider.name for provider in run.settings.providers]
    with ThreadPoolExecutor(len(names)) as pool:
        found = pool.map(partial(_problem, run, probe=probe, unattended=unattended), names)
        problems = {name: problem for name, problem in zip(names, found, strict=True) if problem}
    if problems and not (unattended and _roles_are_filled(run.settings.roles, set(problems))):
        raise refusal([f"{name}: {problem}" for name, problem in problems.items()])
    for name, problem in problems.items():
        reason = f"{name} was retired. {problem}"
        run.gate.retire(name, reason)
        run.lacks(Gap(what=f"every call to {name}", why=reason, step="preflight", provider=name))


def _problem(run: CallContext, provider: str, *, probe: bool, unattended: bool) -> str | None:
    try:
        run.seats.adapter(provider)
        if probe and not run.settings.simulated:
            _probe(run, provider)
    except (ProviderDown, Rejected) as error:
        return None if run.signalled else str(error)
    except Transient as error:
        if run.signalled:
            return None
        if error.unreachable and not unattended:
            return f"{error} Check its base_url, and that the server is up."
        run.events.notice(f"{provider} is in trouble, and its calls will be retried: {error}")
    except RunStopped:
        pass
    return None


def _probe(run: CallContext, provider: str) -> None:
    for _ in range(MAX_FORMAT_CHANGES):
        with suppress(FormatRefused), admitted(run, provider, _PROBE) as sending, _deadline(run, provider):
            sending.send()
            sending.usable = True
            return


@contextmanager
def _deadline(run: CallContext, provider: str) -> Iterator[None]:
    """A hosted server that is silent for this long counts as unreachable. A local model may be loading."""
    seconds, started = min(PROBE_SECONDS, run.settings.pipeline.call_timeout), time.monotonic()
    timer = threading.Timer(seconds, run.seats.close, [provider])
    if run.settings.provider(provider).type != "local":
        timer.start()
    try:
        yield
    except Transient:
        if time.monotonic() - started < seconds:
            raise
        message = f"No answer to a one-word request in {seconds:g} s (--skip-preflight skips this check)."
        raise Transient(message, unreachable=True) from None
    finally:
        timer.cancel()


def _roles_are_filled(roles: Roles, lost: set[str]) -> bool:
    return any(
        set(roles.advisors) - lost - {founder} and set(roles.investors) - lost - {founder}
        for founder in set(roles.founders) - lost
    )
