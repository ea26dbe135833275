"""`incubator serve` and `incubator init`."""

import json
import os
import signal
import stat
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Annotated, Any

import typer

from incubator.config.options import Common, Options, ScreenOptions
from incubator.errors import ConfigError


def serve(
    cron: Annotated[
        str | None,
        typer.Option(metavar="EXPR", help='When `nightly` runs, such as "0 2 * * *". Default: never.'),
    ] = None,
    screen_cron: Annotated[
        str | None, typer.Option(metavar="EXPR", help="When `pipeline.deals` and the uploads are screened.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="The schedule's time zone. Default: this machine's.")
    ] = None,
    sector: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A sector for `nightly`. Repeat it to take turns."),
    ] = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port on 127.0.0.1.")] = 4200,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The config file. Default: pipeline.yaml, if it is here."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that holds the runs.")] = Path("out"),
    use_mock: Annotated[bool, typer.Option("--use-mock", help="Seat four simulated providers.")] = False,
    search: Annotated[bool, typer.Option("--search", help="Let runs and screens search the web.")] = False,
) -> None:
    """Serve the workspace and Prefect's UI, and run the deployments until Ctrl-C."""
    from incubator.config.file import find_config, read_config
    from incubator.hosting.importing import WORKING_DIRECTORY
    from incubator.hosting.served import prefect_home
    from incubator.hosting.start_server import WORKSPACE, runner_environment
    from incubator.web.pricing import answering

    # Taken before `.env` is loaded, so that each run reads that file afresh.
    environment = runner_environment(prefect_home()) | {WORKING_DIRECTORY: str(Path.cwd())}
    file = read_config(find_config(config))
    # A fund that only screens may seat one provider, which the incubator would refuse.
    screens_only = not cron and (screen_cron or file.pipeline.deals or len(file.providers or []) == 1)
    kind = ScreenOptions if screens_only else Options
    out = _checked(kind(config=config, out=out, use_mock=use_mock, search=search))
    # By now `.env` is loaded, where Prefect's own command would find the login too.
    environment["PREFECT_API_AUTH_STRING"] = os.environ.get("PREFECT_API_AUTH_STRING", "")
    _keep_the_log_private()
    parameters = {"out": str(out), "use_mock": use_mock} | ({"config": str(config)} if config else {})
    parameters |= {"search": True} if search else {}
    asked = {
        "--cron": cron,
        "--screen-cron": screen_cron,
        "timezone": timezone,
        "sectors": sector or [],
        "port": port,
    }
    with answering() as pricing:
        ledger_url = os.environ.get("INCUBATOR_LEDGER_URL", "")
        environment[WORKSPACE] = json.dumps({"flags": parameters, "pricing": pricing, "ledger": ledger_url})
        raise typer.Exit(_attend(asked | {"parameters": parameters}, environment))


def _checked(options: Common) -> Path:
    """Refuses now what would otherwise be refused at night. Gives the output folder."""
    from incubator.hosting.served import prefect_home
    from incubator.report.text import plain
    from incubator.run.opening import checked_rates, resolve
    from incubator.store.files import make_private

    setup = resolve(options)
    checked_rates(setup)
    for folder, setting in ((prefect_home(), "INCUBATOR_HOME"), (setup.out, "--out")):
        try:
            make_private(folder)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise ConfigError(
                f"Cannot write to {folder}: {error.strerror}. Choose another {setting}."
            ) from None
    seats = ", ".join(f"{seat.name} ({seat.model})" for seat in setup.settings.providers)
    for notice in (*setup.notices, f"Seated: {seats}"):
        print(plain(notice), file=sys.stderr)
    return setup.out


def _keep_the_log_private() -> None:
    """Output that is sent to a file will hold the link that logs a browser in."""
    with suppress(OSError):
        if sys.platform != "win32" and stat.S_ISREG(os.fstat(2).st_mode):
            os.fchmod(2, 0o600)


def _attend(asked: dict[str, Any], environment: dict[str, str]) -> int:
    """The first signal lets the runs save their calls, and a second Ctrl-C gives them up."""
    import psutil

    from incubator.child import POLL_SECONDS, Child
    from incubator.hosting.served import prefect_home
    from incubator.hosting.start_server import deployed_runs
    from incubator.run.signals import SAME_PRESS_SECONDS, handled_by, interrupt_on_signals

    first_at: float | None = None

    def stop(number: int, _: FrameType | None) -> None:
        nonlocal first_at
        if first_at is None:
            first_at = time.monotonic()
            runner.ask_to_stop()
        elif number == signal.SIGINT and time.monotonic() - first_at > SAME_PRESS_SECONDS:
            for process in deployed_runs():
                with suppress(psutil.Error):
                    process.kill()

    with interrupt_on_signals(), Child() as runner, handled_by(stop):
        # It works away from the user's `.env` and prefect.toml, which Prefect would read.
        options = {"cwd": prefect_home(), "stdout": None, "stderr": None}
        runner.start("incubator.hosting.runner", json.dumps(asked), env=environment, **options)
        # On Windows, `wait` would not hear Ctrl-C.
        while runner.is_running:
            time.sleep(POLL_SECONDS)
        return runner.process.returncode


def init() -> None:
    """Write prefect.yaml here, for `prefect deploy --all` against a Prefect server of your own."""
    from importlib.resources import files

    try:
        with Path("prefect.yaml").open("xb") as file:
            file.write(files("incubator.hosting").joinpath("prefect.yaml").read_bytes())
    except OSError as error:
        fix = "Move it away first." if isinstance(error, FileExistsError) else "Go to another folder."
        raise ConfigError(f"Cannot write prefect.yaml here: {error.strerror}. {fix}") from None
    print("Wrote prefect.yaml. Check its schedules, then run: prefect deploy --all")
