"""`incubator leaderboard`."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from incubator.cli.listing import AsJson, Out, Simulated, ledger_with_runs, print_json, print_table
from incubator.report.text import counted, money, plain

if TYPE_CHECKING:
    from incubator.ledger.leaderboard import Average, ModelEntry


def leaderboard(out: Out = Path("out"), as_json: AsJson = False, simulated: Simulated = False) -> None:
    """Compare the models across runs: as founders, as judges, and in failures, speed and cost."""
    from incubator.ledger.leaderboard import Leaderboard, build_leaderboard

    with ledger_with_runs(out, simulated=simulated) as ledger:
        board = build_leaderboard(ledger, simulated=simulated) if ledger else None
    if as_json:
        fields = (board or Leaderboard(runs=0, models=[], notes=[])).model_dump(mode="json")
        print_json(simulated=simulated, **fields)
    elif board:
        headings = ["Model", "As founder", "Leniency", "Failed\nattempts", "Time\na call", "Cost\na run"]
        print_table(headings, [_row(entry) for entry in board.models], simulated=simulated, wrapping=[0, 5])
        typer.echo()
        for note in board.notes:
            typer.echo(plain(note))
        typer.echo(
            "As founder: points out of 10 above the mean of the same run's founders.\n"
            "Leniency: points above the panel when judging the same work.\n"
            f"From {counted(board.runs, 'run')}, with {board.interval_level:.0%} intervals. "
            "Scores are models' opinions."
        )


def _row(entry: "ModelEntry") -> list[str]:
    attempts = entry.calls + entry.failed_attempts
    return [
        f"{entry.provider}\n{entry.model}",
        _estimate(entry.founder),
        _estimate(entry.leniency),
        "-" if entry.failure_rate is None else f"{entry.failure_rate:.1%}\nof {attempts:,}",
        "-" if entry.seconds_per_call is None else f"{entry.seconds_per_call:.1f} s",
        money(entry.cost_per_run_usd, entry.unconfirmed_usd / entry.runs) if entry.runs else "-",
    ]


def _estimate(estimate: "Average") -> str:
    if estimate.mean is None:
        return "-"
    lines = [f"{estimate.mean:+z.2f}, {counted(estimate.runs, 'run')}"]
    if estimate.low is not None:
        lines.append(f"{estimate.low:+z.2f} to {estimate.high:+z.2f}")
    if estimate.too_few_runs:
        lines.append("too few to tell")
    return "\n".join(lines)
