"""Models from several vendors found, advise and fund startups, on Prefect."""

from incubator.api import ask, backtest, develop, run_pipeline, screen_deals

__all__ = ["ask", "backtest", "develop", "run_pipeline", "screen_deals"]
