"""The commands that call models. Each run's folder belongs to one."""

from typing import Literal

Kind = Literal["run", "develop", "screen", "backtest", "check", "ask"]

WITH_FOUNDERS: tuple[Kind, ...] = ("run", "develop")
