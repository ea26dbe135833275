"""Which Prefect server a run uses. Prefect is seldom imported here, so a private server boots meanwhile."""

import atexit
import os
import re
import secrets
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies_environment

import certifi
from pydantic import SecretStr

from incubator.child import Child
from incubator.hosting.importing import import_prefect
from incubator.hosting.served import Served, find_served
from incubator.hosting.start_server import comes_up, free_port, is_up, server_environment
from incubator.providers.vendors import is_this_machine
from incubator.store.files import write_whole
from incubator.store.home import home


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
                "cloud.enable_orchestration_telemetry": False,
                "api.ssl_cert_file": _one_certificate(),
                # A private server that has died does not come back, so it is not waited for.
                "client.max_retries": 1,
            }
        return settings


def find_server(notify: Callable[[str], None]) -> Server:
    """The server of a calling flow, PREFECT_API_URL, `serve` or Prefect's settings, or a private one."""
    if _is_in_a_flow():
        return Server(None)
    stated, served = os.environ.get("PREFECT_API_URL"), find_served()
    if stated and not _names(stated, served) and _answers(stated, notify):
        return _unproxied(Server(stated))
    if served and is_up(served.api_url):
        return _unproxied(Server(served.api_url, is_ours=True, auth=served.auth))
    if not stated and (configured := _configured_url()):
        # A profile is often left from other work, and its server would get the deals' names and memos.
        if not is_this_machine(urlsplit(configured).hostname or ""):
            notify("Prefect's settings name a server on another machine. Set PREFECT_API_URL to use it.")
        elif _answers(configured, notify):
            return _unproxied(Server(configured))
    return _unproxied(_PRIVATE.start())


def _names(api_url: str, served: Served | None) -> bool:
    return (
        served is not None and api_url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == served.api_url
    )


def wait_for(server: Server) -> str | None:
    """Gives the reason if it did not come up."""
    return None if server.has_ui else _PRIVATE.wait()


def _one_certificate() -> str | None:
    """Plain HTTP uses none, yet each of Prefect's clients would take 20 ms to load the whole bundle."""
    path, end = home() / "cache" / "one-certificate.pem", b"-----END CERTIFICATE-----"
    first = Path(certifi.where()).read_bytes().partition(end)[0] + end
    with suppress(OSError):
        if not path.exists() or path.read_bytes() != first:
            write_whole(path, first)
        return str(path)
    return None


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
        self._started: tuple[Child, Server] | None = None
        self._ready = False

    def start(self) -> Server:
        with self._lock:
            if not (self._started and self._started[0].is_running):
                child, port, auth = Child(), free_port(), f"incubator:{secrets.token_hex(16)}"
                atexit.register(child.close)
                env = server_environment(child.folder) | {"PREFECT_SERVER_API_AUTH_STRING": auth}
                child.start("incubator.hosting.private", port, home() / "cache", env=env)
                server = Server(f"http://127.0.0.1:{port}/api", has_ui=False, is_ours=True, auth=auth)
                self._started, self._ready = (child, server), False
            return self._started[1]

    def wait(self) -> str | None:
        with self._lock:
            assert self._started
            child, server = self._started
            self._ready = self._ready or comes_up(child, str(server.api_url))
            if self._ready:
                return None
            child.kill()
            cause = child.last_words()
            return f"The private Prefect server did not start ({cause}). Try again, or run `incubator serve`."


_PRIVATE = _PrivateServer()
