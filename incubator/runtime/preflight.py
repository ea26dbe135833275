"""Checks every provider at once, before any pipeline call."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from incubator.config.problems import refusal
from incubator.errors import FormatRefused, ProviderDown, Rejected, RunStopped, Transient
from incubator.providers.base import Request
from incubator.runtime.exchange import MAX_FORMAT_CHANGES
from incubator.runtime.run import Run
from incubator.runtime.sending import admitted
from incubator.schemas.run import Gap
from incubator.schemas.settings import Roles

# A real request, since a list of models says nothing of an empty account.
_PROBE = Request("preflight", "preflight", "Answer in one word.", "Say ok.", None, max_output_tokens=16)


def preflight(run: Run, *, probe: bool, unattended: bool) -> None:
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
        run.gaps.append(Gap(what=f"every call to {name}", why=reason, step="preflight", provider=name))


def _problem(run: Run, provider: str, *, probe: bool, unattended: bool) -> str | None:
    try:
        run.seats.adapter(provider)
        if probe and not run.settings.simulated:
            _probe(run, provider)
    except (ProviderDown, Rejected) as error:
        return str(error)
    except Transient as error:
        if error.unreachable and not unattended:
            return f"{error} Check its base_url, and that the server is up."
        run.events.notice(f"{provider} is in trouble, and its calls will be retried: {error}")
    except RunStopped:
        pass
    return None


def _probe(run: Run, provider: str) -> None:
    for _ in range(MAX_FORMAT_CHANGES):
        try:
            with admitted(run, provider, _PROBE) as sending:
                sending.send()
                sending.usable = True
                return
        except FormatRefused:
            continue


def _roles_are_filled(roles: Roles, lost: set[str]) -> bool:
    return any(
        set(roles.advisors) - lost - {founder} and set(roles.investors) - lost - {founder}
        for founder in set(roles.founders) - lost
    )
