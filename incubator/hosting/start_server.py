"""Starts the Prefect server that keeps its history and has a UI. Prefect is not imported here."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from incubator.errors import ConfigError
from incubator.hosting.environment import ui_server_environment
from incubator.hosting.locate import SERVE_FILE, is_up, served_url
from incubator.store.files import write_whole
from incubator.store.home import home

START_SECONDS, STOP_SECONDS = 300, 20


def prefect_home() -> Path:
    path = home() / "prefect"
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(
            f"Cannot write to {path}: {error.strerror}. Set INCUBATOR_HOME elsewhere."
        ) from None
    return path


def reports_folder() -> Path:
    path = home() / "prefect" / "reports"
    path.mkdir(exist_ok=True)
    return path


@contextmanager
def running_server(port: int = 0) -> Iterator[str]:
    """Yields the API's URL, which `incubator run` finds meanwhile. Port 0 takes any free one."""
    folder = prefect_home()
    with _alone(folder):
        port = _free(port)
        api_url, log = f"http://127.0.0.1:{port}/api", folder / "server.log"
        with log.open("wb") as output:
            process = start_dependant(
                ["incubator.hosting.ui_server", str(port), str(reports_folder())],
                ui_server_environment(folder, port),
                output.fileno(),
            )
        try:
            _wait_until_up(process, api_url, log)
            write_whole(home() / SERVE_FILE, json.dumps({"format_version": 1, "api_url": api_url}) + "\n")
            yield api_url
        finally:
            (home() / SERVE_FILE).unlink(missing_ok=True)
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def start_dependant(
    module_and_arguments: list[str], environment: dict[str, str], output: int | None = None
) -> subprocess.Popen[bytes]:
    """A process that Ctrl-C does not reach. It is to end when its input closes, as after a kill -9 here."""
    return subprocess.Popen(
        [sys.executable, "-m", *module_and_arguments],
        env=environment,
        # Away from the user's `.env` and prefect.toml, which Prefect would read.
        cwd=prefect_home(),
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "serve.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        where = f" at {url.removesuffix('/api')}" if (url := served_url()) else ""
        raise ConfigError(
            f"`incubator serve` is already running{where}. Use that one, stop it first, "
            "or give this one its own INCUBATOR_HOME and --port."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise ConfigError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def _wait_until_up(process: subprocess.Popen[bytes], api_url: str, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_up(api_url):
        if process.poll() is not None or time.monotonic() > deadline:
            raise ConfigError(
                f"The Prefect server did not start, and {log} says why. If its database is damaged, "
                f"move {log.parent} away: it holds the UI's history and blocks, and no run's results."
            )
        time.sleep(0.1)
