"""Starts Prefect servers, and tells whether one is up. Prefect is not imported here."""

import gc
import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from incubator.child import Child
from incubator.errors import ConfigError
from incubator.hosting.served import Served, holding_server_lock, prefect_home, publish

UI_SERVER, SERVED_AS = "incubator.web.server", "INCUBATOR_SERVED_AS"
# What `incubator serve` tells the workspace, by way of the runner.
WORKSPACE = "INCUBATOR_WORKSPACE"
PROBE_SECONDS, START_SECONDS, STOP_SECONDS = 3, 300, 20
_PROXIES = ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")
# A server needs nothing else, and so it never holds a vendor's key or the user's Prefect settings.
_INHERITED = ("PATH", "HOME", "USER", "LANG", "LC_", "TZ", "TMP", "TEMP", "PYTHON", "LD_", "SSL_")
_INHERITED_ON_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "APPDATA", "LOCALAPPDATA")


@contextmanager
def running_server(port: int = 0) -> Iterator[Served]:
    """Runs the server that has a UI, which `incubator run` finds meanwhile."""
    folder = prefect_home()
    with holding_server_lock(), Child() as server:
        auth = os.environ.get("PREFECT_API_AUTH_STRING") or f"incubator:{secrets.token_hex(16)}"
        served, log = Served(free_port(port), auth), folder / "server.log"
        # Not among the arguments, which every user can list.
        env = _ui_server_environment(folder, served.port) | {SERVED_AS: json.dumps(asdict(served))}
        env[WORKSPACE] = os.environ.pop(WORKSPACE, "")
        with log.open("wb") as output:
            server.start(UI_SERVER, env=env, cwd=folder, stdout=output, stderr=output)
        try:
            if not comes_up(server, served.api_url):
                raise ConfigError(
                    f"The Prefect server did not start, and {log} says why. If its database is damaged, "
                    f"move {folder} away: it holds the UI's history and blocks, and no run's results."
                )
            publish(served)
            yield served
        finally:
            server.close(STOP_SECONDS)


def resume_collections() -> None:
    """Turns garbage collection back on, made rarer: a full one stops a server for half a second."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()


def free_port(port: int = 0) -> int:
    """Port 0 stands for any."""
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise ConfigError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


def comes_up(server: Child, api_url: str) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.is_running and time.monotonic() < deadline:
        if is_up(api_url):
            return True
        time.sleep(0.1)
    return False


def is_up(api_url: str) -> bool:
    try:
        parts = urlsplit(api_url)
        if parts.scheme == "https":
            # A hosted server may need a proxy, a certificate or a login that only Prefect's client knows.
            if not any(os.environ.get(name) for name in _PROXIES):
                socket.create_connection((parts.hostname, parts.port or 443), PROBE_SECONDS).close()
            return True
        connection = HTTPConnection(parts.hostname or "", parts.port, timeout=PROBE_SECONDS)
        try:
            connection.request("GET", f"{parts.path.rstrip('/')}/health")
            return connection.getresponse().status in (200, 401, 403)
        finally:
            connection.close()
    except (OSError, ValueError, HTTPException):
        return False


def deployed_runs() -> list[psutil.Process]:
    """The processes in which Prefect runs flows, among the descendants of this one."""
    runs = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # On Windows, a virtual environment's Python starts the real one with the same arguments.
            if "prefect.engine" in process.cmdline() and not any(
                "prefect.engine" in child.cmdline() for child in process.children()
            ):
                runs.append(process)
    return runs


def server_environment(prefect_home: Path) -> dict[str, str]:
    wanted = _INHERITED + _INHERITED_ON_WINDOWS
    return {name: value for name, value in os.environ.items() if name.upper().startswith(wanted)} | {
        "PREFECT_HOME": str(prefect_home),
        "PREFECT_LOGGING_LEVEL": "WARNING",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }


def _ui_server_environment(prefect_home: Path, port: int) -> dict[str, str]:
    """The settings of `serve`'s server. docs/deployment.md gives the same for a server of one's own."""
    return server_environment(prefect_home) | {
        "INCUBATOR_HOME": str(prefect_home.parent),
        # ":memory:" anywhere in the URL gets one shared connection. With several, SQLite's lock stalls runs.
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{prefect_home}/prefect.db?pool=:memory:",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
        # A slot whose lease was only in memory would stay taken after a restart.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        "PREFECT_SERVER_API_PORT": str(port),
        "PREFECT_SERVER_UI_API_URL": "/api",
        # The default is inside the installed package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(prefect_home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }


def runner_environment(prefect_home: Path) -> dict[str, str]:
    """The environment of `serve`'s runs: the user's keys, but none of the user's Prefect settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("PREFECT_")}
    unproxied = inherited.get("no_proxy") or inherited.get("NO_PROXY")
    return inherited | {
        "PREFECT_HOME": str(prefect_home),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        # A line for each finished call would bury the progress of the ventures.
        "PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL": "WARNING",
        "no_proxy": f"{unproxied},127.0.0.1" if unproxied else "127.0.0.1",
    }
