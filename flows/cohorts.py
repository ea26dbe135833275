"""One run of `on-demand` per sector or thesis, spread over the work pool, and one digest for them all."""

from typing import Any

from prefect.client.schemas.objects import FlowRun, State

from incubator.config.checks import checked_path
from incubator.config.options import CohortOptions
from incubator.hosting.cohort_runs import conclude, follow_cohorts, plan_cohorts
from incubator.hosting.deployed import deployed_flow
from incubator.run.signals import handled_by


@deployed_flow("incubator-cohorts", form=CohortOptions)
def cohorts_flow(options: CohortOptions, flow_run: FlowRun) -> State[Any]:
    """Runs the incubator once per sector and once per thesis, with one digest. `budget` is per cohort."""
    cohorts = plan_cohorts(options)
    signals: list[int] = []
    with handled_by(lambda number, _: signals.append(number)):
        cancelled = follow_cohorts(flow_run, cohorts, options.at_once, signals)
        return conclude(flow_run, cohorts, checked_path("out", options.out), cancelled)
