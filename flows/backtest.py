"""The back-test. `incubator backtest` and Python's `backtest` run this flow."""

from incubator.config.options import BacktestOptions
from incubator.flows.screen import look
from incubator.hosting.top_flow import top_flow
from incubator.screening.docket import Docket


@top_flow("incubator-backtest", BacktestOptions)
def backtest_flow(docket: Docket) -> Docket:
    """Judges read past deals as a screen would, blind to how each ended. Their order is set beside that."""
    return look(docket)  # its funnel has every judge read every row
