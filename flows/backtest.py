"""The back-test. `incubator backtest` and Python's `backtest` run this flow."""

from typing import Any

from prefect import State

from incubator.config.options import BacktestOptions
from incubator.flows.screen import look
from incubator.hosting.top_flow import Launch, final_state, top_flow
from incubator.run.closing import report
from incubator.run.jobs.backtest import BacktestJob


@top_flow("incubator-backtest", form=BacktestOptions)
def backtest_flow(launch: Launch) -> State[Any]:
    """Judges read past deals as a screen would, blind to how each ended. Their order is set beside that."""
    job = BacktestJob(launch.setup, launch.events.notice)  # reads the history, and masks it
    with launch.open_run(job) as run:
        report(run, job.rank(run, look(job.state)))  # its funnel has every judge read every row
    return final_state(run)
