"""`incubator run`."""

import sys
from typing import Annotated

import typer

from incubator.cli.flags import switch, with_flags_of
from incubator.config.options import MONEY, Options
from incubator.errors import EXIT_FAILED, EXIT_PARTIAL, ConfigError

EXIT_CODES = {"complete": 0, "failed": EXIT_FAILED, "partial": EXIT_PARTIAL}


@with_flags_of(Options)
def run(
    options: Options,
    estimate_cost: Annotated[
        bool, switch(MONEY, "Print the likely cost; call nothing.", "--estimate-cost")
    ] = False,
    verbose: Annotated[bool, switch(None, "Show every call and Prefect's log.", "--verbose", "-v")] = False,
) -> None:
    """Run the incubator, from ideas to a ranked report.

    Flags beat the config file. The last line of output is the run's folder.
    Exit codes: 0 complete, 1 failed, 2 refused before any call, 3 partial.
    """
    if estimate_cost:
        from incubator.cli.estimate import print_estimate

        print_estimate(options)
    else:
        raise typer.Exit(_run(options, verbose))


def _run(options: Options, verbose: bool) -> int:
    try:
        from rich.console import Console

        from incubator.api import execute
        from incubator.cli.progress import progress_display

        with progress_display(verbose) as show:
            finished = execute(options, show, verbose=verbose)
    except KeyboardInterrupt:
        typer.echo("Interrupted before any pipeline call. Run the same command again.", err=True)
        return EXIT_PARTIAL
    except ConfigError as error:
        _tell_the_absent(str(error))
        raise
    from incubator.report.terminal import print_result

    assert finished.record
    print_result(finished.record, Console())
    print(finished.folder.path)
    return EXIT_CODES[finished.record.manifest.status]


def _tell_the_absent(refusal: str) -> None:
    """Started by cron, a refused run would otherwise be silent. At a terminal the user sees it."""
    from incubator.report.digest import notify_url, refusal_digest, send_to_url

    url = "" if sys.stderr.isatty() else notify_url()
    if url and (problem := send_to_url(url, refusal_digest(refusal))):
        typer.echo(problem, err=True)
