"""The commands that start a run: `run`, `screen`, `develop` and `backtest`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from incubator.cli.flags import switch, with_flags_of
from incubator.config.options import MONEY, Common
from incubator.errors import EXIT_FAILED, EXIT_PARTIAL, ConfigError

if TYPE_CHECKING:
    from incubator.run.run import Run

EXIT_CODES = {"complete": 0, "failed": EXIT_FAILED, "partial": EXIT_PARTIAL}


EstimateCost = Annotated[bool, switch(MONEY, "Print the likely cost; call nothing.", "--estimate-cost")]
Verbose = Annotated[bool, switch(None, "Show every call and Prefect's log.", "--verbose", "-v")]
_ENDINGS = """

    Flags beat the config file. The last line of output is the run's folder.
    Exit codes: 0 complete, 1 failed, 2 refused before any call, 3 partial.
    """


def command_for(kind: type[Common], summary: str) -> Callable[..., None]:
    def command(options: Common, estimate_cost: EstimateCost = False, verbose: Verbose = False) -> None:
        if estimate_cost:
            from incubator.cli.estimate import print_estimate

            print_estimate(options)
            return
        from rich.console import Console

        run = run_to_its_end(options, verbose)
        run.job.reports.summarise(run.record).print_to(Console())
        print(run.folder.path)
        raise typer.Exit(EXIT_CODES[run.manifest.status])

    command.__name__, command.__doc__ = kind.kind, summary + _ENDINGS
    return with_flags_of(kind)(command)


def run_to_its_end(options: Common, verbose: bool) -> "Run":
    try:
        from incubator.api import execute
        from incubator.cli.progress import progress_display

        with progress_display(verbose) as show:
            return execute(replace(options, emit=show), verbose=verbose)
    except KeyboardInterrupt:
        typer.echo("Interrupted before any pipeline call. Run the same command again.", err=True)
        raise typer.Exit(EXIT_PARTIAL) from None
    except ConfigError as error:
        notify_refusal(str(error))
        raise


def notify_refusal(refusal: str) -> None:
    """Started by cron, a refused run would otherwise be silent. At a terminal the user sees it."""
    from incubator.report.digest import notify_url, refusal_digest, send_to_url

    url = "" if sys.stderr.isatty() else notify_url()
    if url and (problem := send_to_url(url, refusal_digest(refusal))):
        typer.echo(problem, err=True)
