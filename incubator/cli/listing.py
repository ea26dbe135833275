"""What the commands that read an output folder share: their flags, the ledger and their output."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from incubator.config.checks import checked_path
from incubator.errors import ConfigError, LedgerError
from incubator.report.outline import Table
from incubator.report.text import plain

if TYPE_CHECKING:
    from incubator.ledger import Ledger

JSON_VERSION = 1

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder that holds the runs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for scripts.")]
Simulated = Annotated[bool, typer.Option("--simulated", help="Show simulated runs in place of real ones.")]


@contextmanager
def ledger_with_runs(out: Path, *, simulated: bool, rebuild: bool = False) -> Iterator["Ledger | None"]:
    """Yields the ledger brought up to date, or says why there is nothing to show and yields None."""
    from incubator.ledger import Ledger
    from incubator.ledger.history import count_runs, has_killed_run
    from incubator.report.index import write_index

    checked_path("--out", out)
    out = out.expanduser()
    if out.is_file():
        raise ConfigError(f"--out names the file {out}. Name the folder that holds the run_<id> folders.")
    nothing = (
        f"No runs in {out}. Start one with `incubator run`, "
        "or use --out to name the folder that holds the run_<id> folders."
    )
    if not Ledger.exists(out):
        tell(nothing)
        yield None
        return
    problems = Ledger.rebuild(out) if rebuild else []
    with Ledger.open(out) as ledger:
        for problem in problems if rebuild else _caught_up(ledger, out):
            tell(problem)
        if out.is_dir() and (rebuild or has_killed_run(ledger)):
            try:
                write_index(out, ledger)
            except OSError as error:
                tell(f"index.html was not written: {error}")
        if count_runs(ledger, simulated=simulated):
            yield ledger
            return
        if not count_runs(ledger, simulated=not simulated):
            tell(nothing)
        elif simulated:
            tell(f"There are only real runs in {out}. Leave out --simulated to see them.")
        else:
            tell(f"There are only simulated runs in {out}. Add --simulated to see them.")
        yield None


def _caught_up(ledger: "Ledger", out: Path) -> list[str]:
    """Someone who may only read the ledger still sees what it holds."""
    from incubator.ledger.database import DamagedLedger

    try:
        return ledger.sync(out)
    except DamagedLedger:
        raise
    except LedgerError as error:
        return [f"Runs that are new or have changed may be missing here. {error}"]


def print_json(**fields: object) -> None:
    typer.echo(json.dumps({"format_version": JSON_VERSION, **fields}, indent=2))


def print_table(headings: list[str], rows: list[list[str]], *, simulated: bool, wrapping: list[int]) -> None:
    from rich.console import Console

    from incubator.report import terminal

    if simulated:
        typer.echo("Simulated runs: no model was asked and no money was spent.")
    terminal.print_table(Console(), Table(headings, rows), wrapping)


def tell(message: str) -> None:
    typer.echo(plain(message), err=True)
