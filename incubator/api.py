"""`run_pipeline`, and the path from options to a finished run that the command line shares."""

import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from incubator.config.options import Options, PathLike

if TYPE_CHECKING:
    from incubator.run.run import Run
    from incubator.schemas.run import ProgressEvent


def run_pipeline(
    *,
    use_mock: bool = False,
    concurrency: int | None = None,
    retry_max: int | None = None,
    max_iterations: int | None = None,
    ideas_per_provider: int | None = None,
    config: PathLike | None = None,
    out: PathLike = "out",
    sector_focus: str | None = None,
    deliberation_enabled: bool | None = None,
    roles_config: Mapping[str, Sequence[str]] | None = None,
    resume_dir: PathLike | None = None,
    skip_preflight: bool = False,
    budget: float | None = None,
    ideas: PathLike | None = None,
    finalists: int | None = None,
    thesis: PathLike | None = None,
    companies: PathLike | None = None,
    head_to_head: bool | None = None,
    novelty: bool | None = None,
    panel_size: int | None = None,
    local_model: str | None = None,
    mock_latency: float | None = None,
    description_column: str | None = None,
    name_column: str | None = None,
    companies_description_column: str | None = None,
    companies_name_column: str | None = None,
    emit: "Callable[[ProgressEvent], object] | None" = None,
) -> Path:
    """Runs the incubator and returns the run's folder, whose `run.json` says how the run ended.

    An argument left at None is taken from the config file. `emit` gets each progress event, one at a
    time, from the run's threads. Bad settings raise a ValueError before any pipeline call.
    """
    arguments = dict(locals())
    del arguments["emit"]
    run = execute(Options(**arguments), emit)
    if run.signalled:
        # The run is saved, and the caller's own program is still owed its Ctrl-C.
        signal.raise_signal(run.signalled)
    return run.folder.path


def execute(
    options: Options, emit: "Callable[[ProgressEvent], object] | None", *, verbose: bool = False
) -> "Run":
    from incubator.calls.events import Events
    from incubator.hosting.importing import import_prefect
    from incubator.hosting.locate import find_server, wait_for
    from incubator.run.opening import open_run, resolve

    setup, events = resolve(options), Events(emit)
    server = find_server(events.notice)
    with open_run(setup, events, probe=not options.skip_preflight) as run:
        if run.signalled:
            return run
        import_prefect()
        from incubator.hosting.launch import launch
        from incubator.tasks.rehearsal import rehearse

        rehearse()
        if not run.signalled and (problem := wait_for(server)):
            run.gate.stop(problem)
        elif not run.signalled:
            launch(run, options, server, verbose=verbose)
    return run
