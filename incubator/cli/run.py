"""`incubator run`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from incubator.config.options import Options
from incubator.errors import EXIT_FAILED, EXIT_PARTIAL, ConfigError

EXIT_CODES = {"complete": 0, "failed": EXIT_FAILED, "partial": EXIT_PARTIAL}
_ASSIGNMENT = re.compile(r"[^-=\s][^=\s]*=.*")

PROCESS, OWN, MONEY, MODELS = "Process", "Your own material", "Money and faults", "Models"
SWITCHES, COLUMNS = "Optional steps", "Columns, where a file is ambiguous"


def _flag(panel: str | None, text: str, *names: str, metavar: str = "") -> Any:
    # Typer's own message for a bad number repeats it, and it may be a key in the wrong place.
    parser = {"N": _whole_number, "USD": _amount, "SECONDS": _amount}.get(metavar)
    return typer.Option(
        *names, help=text, metavar=metavar, parser=parser, rich_help_panel=panel, show_default=False
    )


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter("must be a whole number, such as 4.") from None


def _amount(text: str) -> float:
    try:
        return float(text.strip().removeprefix("$"))
    except ValueError:
        raise typer.BadParameter("must be a number, such as 25 or 12.5, with no comma.") from None


def run(
    context: typer.Context,
    config: Annotated[
        Path | None, _flag(None, "The config file. Default: pipeline.yaml, if it is here.", metavar="FILE")
    ] = None,
    out: Annotated[Path, _flag(None, "The folder that holds the runs. Default: out.", metavar="DIR")] = Path(
        "out"
    ),
    verbose: Annotated[bool, _flag(None, "Show every call and Prefect's log.", "--verbose", "-v")] = False,
    use_mock: Annotated[
        bool, _flag(MODELS, "Seat four simulated providers, for free.", "--use-mock")
    ] = False,
    mock_latency: Annotated[
        float | None, _flag(MODELS, "How long a simulated call takes.", metavar="SECONDS")
    ] = None,
    local_model: Annotated[
        str | None, _flag(MODELS, "Run on this machine: auto, a hub name or a GGUF file.", metavar="NAME")
    ] = None,
    roles: Annotated[
        list[str] | None,
        _flag(MODELS, "Such as: founders=a,b advisors=c,d. A role left out goes to all.", metavar="ROLE=A,B"),
    ] = None,
    concurrency: Annotated[int | None, _flag(MODELS, "Calls in flight. Default: 16.", metavar="N")] = None,
    sector_focus: Annotated[
        str | None, _flag(PROCESS, "The sector that every role works in.", metavar="TEXT")
    ] = None,
    ideas_per_provider: Annotated[
        int | None, _flag(PROCESS, "Ideas per founder. Default: 5.", metavar="N")
    ] = None,
    max_iterations: Annotated[
        int | None, _flag(PROCESS, "Most rounds of review. Default: 3.", metavar="N")
    ] = None,
    panel_size: Annotated[
        int | None, _flag(PROCESS, "Most judges per piece of work. Default: all.", metavar="N")
    ] = None,
    deliberation_enabled: Annotated[
        bool | None,
        _flag(SWITCHES, "Merge a round's reviews. Default: off.", "--deliberation/--no-deliberation"),
    ] = None,
    head_to_head: Annotated[bool | None, _flag(SWITCHES, "Compare in pairs too. Default: on.")] = None,
    novelty: Annotated[bool | None, _flag(SWITCHES, "Replace repeated ideas. Default: on.")] = None,
    ideas: Annotated[
        Path | None, _flag(OWN, "Screen your own ideas; none is generated.", metavar="FILE")
    ] = None,
    finalists: Annotated[
        int | None, _flag(OWN, "How many of them get a plan. Default: one per founder.", metavar="N")
    ] = None,
    thesis: Annotated[
        Path | None, _flag(OWN, "The fund's thesis, as text or Markdown.", metavar="FILE")
    ] = None,
    companies: Annotated[
        Path | None, _flag(OWN, "A portfolio or directory in which to look for rivals.", metavar="FILE")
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
    description_column: Annotated[str | None, _flag(COLUMNS, "In --ideas.", metavar="COLUMN")] = None,
    name_column: Annotated[str | None, _flag(COLUMNS, "In --ideas.", metavar="COLUMN")] = None,
    companies_description_column: Annotated[
        str | None, _flag(COLUMNS, "In --companies.", metavar="COLUMN")
    ] = None,
    companies_name_column: Annotated[str | None, _flag(COLUMNS, "In --companies.", metavar="COLUMN")] = None,
) -> None:
    """Run the incubator, from ideas to a ranked report.

    Flags beat the config file. The last line of output is the run's folder.
    Exit codes: 0 complete, 1 failed, 2 refused before any call, 3 partial.
    """
    flags = {name: value for name, value in locals().items() if name in Options.__dataclass_fields__}
    _refuse_flags_as_values(context)
    if context.args:
        from incubator.config.document import shown

        raise ConfigError(
            f"{shown(context.args[0])} belongs to no flag. Put quotes around text that has spaces, "
            "and name a file after its flag, as in --ideas FILE."
        )
    options = Options(**flags, roles_config=_parse_roles(roles))
    if estimate_cost:
        from incubator.cli.estimate import print_estimate

        print_estimate(options)
    else:
        raise typer.Exit(_run(options, verbose))


def _refuse_flags_as_values(context: typer.Context) -> None:
    """With an empty shell variable, `--sector-focus $S --estimate-cost` would start a paid run."""
    known = {name for param in context.command.params for name in (*param.opts, *param.secondary_opts)}
    for param in context.command.params:
        if (taken := str(context.params.get(param.name or "")).partition("=")[0]) in known:
            raise ConfigError(f"{param.opts[0]} needs a value, but {taken} follows it. Add the value.")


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
            raise ConfigError("--roles: name a role and its providers, as in founders=openai,gemini.")
        roles.setdefault(role.strip().lower(), []).extend(
            name.strip() for name in names.split(",") if name.strip()
        )
    return roles or None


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
