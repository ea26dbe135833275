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
from incubator.errors import FormatRefused, ProviderDown, Rejected, RunStopped, Transient, Unexplained
from incubator.evidence import check_key
from incubator.money.prices import is_own_server, rates_for
from incubator.providers.base import Request
from incubator.schemas.evidence import WEB_SEARCH
from incubator.schemas.run import Gap
from incubator.schemas.settings import Roles

PROBE_SECONDS = 30
# A real request, since a list of models says nothing of an empty account.
_PROBE = Request("preflight", "preflight", "Answer in one word.", "Say ok.", None, max_output_tokens=16)


def preflight(run: CallContext, *, probe: bool, unattended: bool) -> None:
    """Refuses the run, unless nobody is there to fix it and the other providers can fill the roles."""
    names = [provider.name for provider in run.settings.providers]
    _warn_of_assumed_prices(run)
    with ThreadPoolExecutor(len(names)) as pool:
        found = pool.map(partial(_problem, run, probe=probe, unattended=unattended), names)
        problems = {name: problem for name, problem in zip(names, found, strict=True) if problem}
    if problems and not (unattended and _roles_are_filled(run.settings.roles, set(problems))):
        raise refusal([f"{name}: {problem}" for name, problem in problems.items()])
    _check_search_key(run, unattended=unattended)
    for name, problem in problems.items():
        reason = f"{name} was retired. {problem}"
        run.gate.retire(name, reason)
        run.record_missing(lost_seat(name, reason))


def lost_seat(name: str, why: str) -> Gap:
    return Gap(what=f"every call to {name}", why=why, step="preflight", provider=name)


def _check_search_key(run: CallContext, *, unattended: bool) -> None:
    try:
        if run.settings.search:
            check_key(run.settings.search)
    except ProviderDown as error:
        if not unattended:
            raise refusal([f"{WEB_SEARCH}: {error}"]) from None
        run.gate.retire(WEB_SEARCH, str(error))


def _warn_of_assumed_prices(run: CallContext) -> None:
    for seat in run.settings.providers:
        if seat.price is None and (rates := rates_for(seat)) and not rates.free and is_own_server(seat):
            run.warn(
                f"{seat.name} is counted at the vendor's price for {seat.model}, up to "
                f"${rates.dearest()[0]:.3g} and ${rates.dearest()[1]:.3g} per million tokens in and out. "
                "If its server charges otherwise, set `price` (0 if it is free)."
            )


def _problem(run: CallContext, provider: str, *, probe: bool, unattended: bool) -> str | None:
    try:
        run.seats.adapter(provider)
        if probe and not run.settings.simulated:
            try:
                _probe(run, provider)
            except Unexplained:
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
    """A vendor that is silent for this long counts as unreachable. A server of one's own gets call_timeout.

    Hanging up on such a server would abort the loading of its model.
    """
    seat, seconds = run.settings.provider(provider), run.settings.pipeline.call_timeout

    def when_slow() -> None:
        nonlocal seconds
        if seat.type == "local" or is_own_server(seat):
            run.events.notice(f"{provider} has not answered yet. Its model may be loading.")
        else:
            seconds = PROBE_SECONDS
            run.seats.close(provider)

    timer, started = threading.Timer(PROBE_SECONDS, when_slow), time.monotonic()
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
