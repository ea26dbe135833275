"""`incubator check`."""

import json
from typing import Annotated

import typer

from incubator.cli.flags import switch, with_flags_of
from incubator.cli.run import EXIT_CODES, EstimateCost, Verbose, run_to_its_end
from incubator.config.options import CheckOptions
from incubator.errors import ConfigError


@with_flags_of(CheckOptions)
def check(
    options: CheckOptions,
    as_json: Annotated[bool, switch(None, "Print only the passes, as JSON.", "--json")] = False,
    estimate_cost: EstimateCost = False,
    verbose: Verbose = False,
) -> None:
    """Test each seat: can it answer the main kinds of call, and can it judge?

    Unless you state a budget, a check's is $0.50 a seat. A missed probe does not change the exit code:
    0 every call answered, 1 none answered, 2 refused before any call, 3 some answered.
    """
    if estimate_cost:
        from incubator.cli.estimate import print_estimate

        if as_json:
            raise ConfigError("--json is for a check's results. Leave it out, or --estimate-cost.")
        print_estimate(options)
        return
    from rich.console import Console

    from incubator.schemas.check import CheckRecord

    run = run_to_its_end(options, verbose)
    run.job.reports.summarise(run.record).print_to(Console(stderr=as_json))
    if as_json and isinstance(run.record, CheckRecord):
        seats = run.record.findings.seats
        print(json.dumps({name: seat.model_dump()["probes"] for name, seat in seats.items()}, indent=2))
    else:
        print(run.folder.path)
    raise typer.Exit(EXIT_CODES[run.manifest.status])
