"""`incubator run`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from incubator.config.options import Options
from incubator.errors import ConfigError

EXIT_CODES = {"complete": 0, "failed": 1, "partial": 3}
_ASSIGNMENT = re.compile(r"[^-=\s][^=\s]*=.*")

PROCESS, OWN, MONEY, MODELS = "Process", "Your own material", "Money and faults", "Models"


def _flag(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def run(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The config file. Default: pipeline.yaml, if it is here."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that holds the runs.")] = Path("out"),
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show every call and Prefect's log.")
    ] = False,
    use_mock: Annotated[
        bool, _flag(MODELS, "Seat four simulated providers: free, instant.", "--use-mock")
    ] = False,
    mock_latency: Annotated[float | None, _flag(MODELS, "Seconds per simulated call.", metavar="S")] = None,
    local_model: Annotated[
        str | None, _flag(MODELS, "Run on this machine: auto, a hub name or a GGUF file.", metavar="NAME")
    ] = None,
    roles: Annotated[
        list[str] | None,
        _flag(MODELS, "Such as: founders=a,b advisors=c,d investors=c,d", metavar="ROLE=A,B"),
    ] = None,
    concurrency: Annotated[int | None, _flag(MODELS, "Calls in flight. Default: 16.", metavar="N")] = None,
    sector_focus: Annotated[
        str | None, _flag(PROCESS, "The sector every role works in.", metavar="TEXT")
    ] = None,
    ideas_per_provider: Annotated[
        int | None, _flag(PROCESS, "Ideas per founder. Default: 5.", metavar="N")
    ] = None,
    max_iterations: Annotated[
        int | None, _flag(PROCESS, "Most rounds of review. Default: 3.", metavar="N")
    ] = None,
    deliberation_enabled: Annotated[
        bool | None,
        _flag(PROCESS, "Merge each round's reviews into one brief.", "--deliberation/--no-deliberation"),
    ] = None,
    head_to_head: Annotated[
        bool | None, _flag(PROCESS, "Also compare ventures in pairs. Default: on.")
    ] = None,
    novelty: Annotated[bool | None, _flag(PROCESS, "Set aside repeated ideas. Default: on.")] = None,
    panel_size: Annotated[int | None, _flag(PROCESS, "Most judges per piece of work.", metavar="N")] = None,
    ideas: Annotated[
        Path | None, _flag(OWN, "Screen these ideas; none is generated.", metavar="FILE")
    ] = None,
    finalists: Annotated[
        int | None, _flag(OWN, "How many of them get a plan. Default: one per founder.", metavar="N")
    ] = None,
    thesis: Annotated[
        Path | None, _flag(OWN, "The fund's thesis, as text or Markdown.", metavar="FILE")
    ] = None,
    companies: Annotated[Path | None, _flag(OWN, "Look here for nearby companies.", metavar="FILE")] = None,
    description_column: Annotated[str | None, _flag(OWN, "In the ideas file.", metavar="COLUMN")] = None,
    name_column: Annotated[str | None, _flag(OWN, "In the ideas file.", metavar="COLUMN")] = None,
    companies_description_column: Annotated[
        str | None, _flag(OWN, "In the companies file.", metavar="COLUMN")
    ] = None,
    companies_name_column: Annotated[
        str | None, _flag(OWN, "In the companies file.", metavar="COLUMN")
    ] = None,
    budget: Annotated[float | None, _flag(MONEY, "The ceiling on spend. Default: 25.", metavar="USD")] = None,
    estimate_cost: Annotated[
        bool, _flag(MONEY, "Print the likely cost; call nothing.", "--estimate-cost")
    ] = False,
    resume_dir: Annotated[
        Path | None, _flag(MONEY, "Finish a partial run.", "--resume", metavar="RUN_DIR")
    ] = None,
    retry_max: Annotated[
        int | None, _flag(MONEY, "Attempts per call while the reply is unusable. Default: 3.", metavar="N")
    ] = None,
    skip_preflight: Annotated[
        bool, _flag(MONEY, "Do not test the providers first.", "--skip-preflight")
    ] = False,
) -> None:
    """Run the incubator, from ideas to a ranked report. The last line of output is the run's folder."""
    flags = {name: value for name, value in locals().items() if name in Options.__dataclass_fields__}
    options = Options(**flags, roles_config=_parse_roles(roles))
    if estimate_cost:
        from incubator.cli.estimate import print_estimate

        print_estimate(options)
    else:
        raise typer.Exit(_run(options, verbose))


def gather_roles(arguments: list[str]) -> list[str]:
    """Lets one --roles take several assignments, which the option parser cannot do by itself."""
    gathered: list[str] = []
    for argument in arguments:
        follows_one = gathered[-2:-1] == ["--roles"] or (gathered and gathered[-1].startswith("--roles="))
        gathered += ["--roles", argument] if follows_one and _ASSIGNMENT.fullmatch(argument) else [argument]
    return gathered


def _parse_roles(assignments: list[str] | None) -> dict[str, list[str]] | None:
    roles: dict[str, list[str]] = {}
    for assignment in (part for text in assignments or [] for part in re.split(r"\s+(?=\w+=)", text.strip())):
        role, _, names = assignment.partition("=")
        if not names.strip(", "):
            raise ConfigError(
                f"--roles {assignment}: name a role and its providers, as in founders=openai,gemini."
            )
        roles.setdefault(role, []).extend(name.strip() for name in names.split(",") if name.strip())
    return roles or None


def _run(options: Options, verbose: bool) -> int:
    from rich.console import Console

    from incubator.api import execute
    from incubator.cli.progress import progress_display

    with progress_display(verbose) as show:
        try:
            finished = execute(options, show, verbose=verbose)
        except KeyboardInterrupt:
            typer.echo("Interrupted before any pipeline call.", err=True)
            return EXIT_CODES["partial"]
    from incubator.report.terminal import print_result

    assert finished.record
    print_result(finished.record, Console())
    print(finished.folder.path)
    return EXIT_CODES[finished.record.manifest.status]
