"""Which Prefect server a run uses. Prefect is seldom imported here, so a private server boots meanwhile."""

import atexit
import json
import os
import re
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

from pydantic import SecretStr

from incubator.hosting.environment import server_environment
from incubator.hosting.importing import import_prefect
from incubator.store.home import home

SERVE_FILE = "serve.json"
PROBE_SECONDS = 3
_PROXIES = ("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")


@dataclass(frozen=True)
class Server:
    api_url: str | None
    """None for the server of the flow that we are called in."""
    has_ui: bool = True
    is_ours: bool = False
    auth: str | None = None

    def client_settings(self) -> dict[str, object]:
        """Applied for the length of one run. A server of the user's own keeps the user's settings."""
        settings: dict[str, object] = {"api.url": self.api_url} if self.api_url else {}
        if self.is_ours:
            settings |= {
                "api.key": None,
                "api.auth_string": SecretStr(self.auth) if self.auth else None,
                "client.csrf_support_enabled": False,
                "client.server_version_check_enabled": False,
            }
        if not self.has_ui:
            settings |= {
                "logging.to_api.enabled": False,
                "flows.heartbeat_frequency": None,
                # A private server that has died does not come back, so it is not waited for.
                "client.max_retries": 1,
            }
        return settings


def find_server(notify: Callable[[str], None]) -> Server:
    """That of a calling flow, PREFECT_API_URL, `incubator serve`, Prefect's settings, or a private one."""
    if _is_in_a_flow():
        return Server(None)
    stated = os.environ.get("PREFECT_API_URL")
    if stated and _answers(stated, notify):
        return _unproxied(Server(stated))
    if (served := served_url()) and is_up(served):
        return _unproxied(Server(served, is_ours=True))
    if not stated and (configured := _configured_url()) and _answers(configured, notify):
        return _unproxied(Server(configured))
    return _unproxied(_PRIVATE.start())


def wait_for(server: Server) -> str | None:
    """Gives the reason if it did not come up."""
    return None if server.has_ui else _PRIVATE.wait()


def served_url() -> str | None:
    """Where `incubator serve` said it listens. It may have been killed since."""
    try:
        stored = json.loads((home() / SERVE_FILE).read_bytes())
        return str(stored["api_url"]) if stored["format_version"] == 1 else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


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


def _is_in_a_flow() -> bool:
    context = sys.modules.get("prefect.context")
    return bool(context and (context.FlowRunContext.get() or context.TaskRunContext.get()))


def _configured_url() -> str | None:
    """Prefect takes seconds to load, so it is asked only if one of its files may name a server."""
    prefect_home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    profiles = Path(os.environ.get("PREFECT_PROFILES_PATH") or prefect_home / "profiles.toml")
    marks = {
        profiles: b"PREFECT_API_URL",
        Path("prefect.toml"): b"url",
        Path("pyproject.toml"): b"tool.prefect",
    }
    if "prefect" not in sys.modules and not any(
        path.is_file() and mark in path.read_bytes() for path, mark in marks.items()
    ):
        return None
    import_prefect()
    from prefect.settings import get_current_settings

    return get_current_settings().api.url


def _answers(api_url: str, notify: Callable[[str], None]) -> bool:
    if not (up := is_up(api_url)):
        notify(f"The Prefect server at {urlsplit(api_url).hostname} does not answer, so it is not used.")
    return up


def _unproxied(server: Server) -> Server:
    """A company's proxy cannot reach this machine. Prefect's clients learn that only from `no_proxy`."""
    proxies = getproxies_environment()
    address = re.match(r"https?://((?:127\.0\.0\.1|localhost):\d+)", server.api_url or "")
    exempt = proxies.pop("no", "")
    if proxies and address and exempt != "*" and address[1] not in exempt.split(","):
        os.environ["no_proxy"] = f"{exempt},{address[1]}".lstrip(",")
    return server


class _PrivateServer:
    """In memory, with no UI. It serves every run of this process, and ends with the process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._server: Server | None = None
        self._ready = False
        atexit.register(self._stop)

    def start(self) -> Server:
        with self._lock:
            if self._server and self._process and self._process.poll() is None:
                return self._server
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            auth = f"incubator:{secrets.token_hex(16)}"
            self._home = tempfile.TemporaryDirectory(prefix="incubator-prefect-")
            self._log = Path(self._home.name, "server.log")
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-m", "incubator.hosting.private", str(port)],
                    env=server_environment(Path(self._home.name)) | {"PREFECT_SERVER_API_AUTH_STRING": auth},
                    cwd=self._home.name,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    # Ctrl-C must not reach it: the run still needs it in order to stop cleanly.
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            self._ready = False
            self._server = Server(f"http://127.0.0.1:{port}/api", has_ui=False, is_ours=True, auth=auth)
            return self._server

    def wait(self) -> str | None:
        with self._lock:
            assert self._process and self._process.stdout
            self._ready = self._ready or b"ready\n" in iter(self._process.stdout.readline, b"")
            if self._ready:
                return None
            cause = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            return f"The private Prefect server did not start ({cause}). Try again, or run `incubator serve`."

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._home.cleanup()


_PRIVATE = _PrivateServer()
