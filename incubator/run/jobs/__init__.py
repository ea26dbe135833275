"""What differs between kinds of run. The gate, the budget, resuming and the final state are shared."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple

from incubator.config.resolve import Setup
from incubator.run.jobs.base import Job
from incubator.schemas.kinds import Kind


class Parts(NamedTuple):
    """Named and not imported, so that a command loads only its own."""

    job: str
    flow: str


KINDS: dict[Kind, Parts] = {
    "run": Parts("incubator.run.jobs.incubate:IncubateJob", "incubator.flows.pipeline:incubator_flow"),
    "develop": Parts("incubator.run.jobs.incubate:DevelopJob", "incubator.flows.develop:develop_flow"),
    "screen": Parts("incubator.run.jobs.screen:ScreenJob", "incubator.flows.screen:screen_flow"),
    "backtest": Parts("incubator.run.jobs.backtest:BacktestJob", "incubator.flows.backtest:backtest_flow"),
    "check": Parts("incubator.run.jobs.check:CheckJob", "incubator.flows.check:check_flow"),
}


def job_for(setup: Setup, notify: Callable[[str], None]) -> Job[Any, Any]:
    job: Job[Any, Any] = resolve_name(KINDS[setup.settings.kind].job)(setup, notify)
    return job
