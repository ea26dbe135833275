"""The environment of a Prefect server that the incubator starts."""

import os
from pathlib import Path

LOCAL_HOSTS = ("127.0.0.1", "localhost")
# A server needs nothing else, and so it never holds a vendor's key or the user's Prefect settings.
_INHERITED = (
    "PATH",
    "HOME",
    "LANG",
    "LC_",
    "TZ",
    "TMP",
    "TEMP",
    "PYTHON",
    "INCUBATOR_PLAIN_PREFECT",
    "LD_",
    "SSL_",
    "SYSTEMROOT",
    "USERPROFILE",
)


def server_environment(prefect_home: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)}
    return inherited | {
        "PREFECT_HOME": str(prefect_home),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }


def ui_server_environment(prefect_home: Path, port: int) -> dict[str, str]:
    """For the server of `incubator serve`. docs/deployment.md gives the same for a server of one's own."""
    origins = (f"http://{host}:{port}" for host in LOCAL_HOSTS)
    return server_environment(prefect_home) | {
        # ":memory:" anywhere in the URL gets one shared connection. With several, SQLite's lock stalls runs.
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{prefect_home}/prefect.db?pool=:memory:",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
        # A slot whose lease was only in memory would stay taken after a restart.
        "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": "prefect.server.concurrency.lease_storage.filesystem",
        # By default any web page that the user opens may call the API, and so start paid runs.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": ",".join(origins),
        "PREFECT_SERVER_API_PORT": str(port),
        "PREFECT_SERVER_UI_API_URL": "/api",
        # The default is inside the installed package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(prefect_home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_LOGGING_LEVEL": "WARNING",
    }


def runner_environment(prefect_home: Path) -> dict[str, str]:
    """For the runs of `incubator serve`: the user's keys, but none of the user's Prefect settings."""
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
