"""The back-test. `incubator backtest` and Python's `backtest` run this flow."""

from incubator.config.options import BacktestOptions
from incubator.deals.state import ScreenState
from incubator.flows.screen import look
from incubator.hosting.top_flow import top_flow


@top_flow("incubator-backtest", BacktestOptions)
def backtest_flow(state: ScreenState) -> ScreenState:
    """Judges read past deals as a screen would, blind to how each ended. Their order is set beside that."""
    return look(state)  # its funnel has every judge read every row
