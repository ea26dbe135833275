"""Where `incubator serve` listens, and its login, as other processes of the same user find them."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from incubator.errors import ConfigError
from incubator.store.files import remove, write_whole
from incubator.store.home import home

SERVE_FILE, PROFILE, _LOCK = "serve.json", "login.toml", "serve.lock"
_FORMAT_VERSION = 2


@dataclass(frozen=True)
class Served:
    port: int
    auth: str = field(repr=False)
    key: str = field(repr=False, default_factory=lambda: secrets.token_urlsafe(24))
    """For browsers. It is printed, so it tells nothing of `auth`, and ends with the server."""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def api_url(self) -> str:
        return f"{self.url}/api"

    @property
    def link(self) -> str:
        return f"{self.url}/?login={self.key}"

    def client_environment(self) -> dict[str, str]:
        return {"PREFECT_API_URL": self.api_url, "PREFECT_API_AUTH_STRING": self.auth}


def prefect_home() -> Path:
    return home() / "prefect"


def find_served() -> Served | None:
    """A file that outlived its server does not count: anyone may listen on that port by now."""
    folder = prefect_home()
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads((folder / SERVE_FILE).read_bytes())
        try:
            with FileLock(folder / _LOCK, timeout=0):
                return None
        except Timeout:
            return Served(**stored["served"]) if stored["format_version"] == _FORMAT_VERSION else None
    return None


@contextmanager
def holding_server_lock() -> Iterator[None]:
    """Keeps a second server from starting in this home."""
    folder = prefect_home()
    try:
        # `find_served` may hold it for a moment.
        held = FileLock(folder / _LOCK).acquire(timeout=1)
    except Timeout:
        where = f" at {served.link}" if (served := find_served()) else ""
        raise ConfigError(
            f"`incubator serve` is already running{where} (use that one, stop it first, "
            "or give this one its own INCUBATOR_HOME and --port)."
        ) from None
    with held:
        try:
            remove(folder / SERVE_FILE)
            yield
        finally:
            for name in (SERVE_FILE, PROFILE):
                with suppress(OSError):
                    remove(folder / name)


def publish(served: Served) -> None:
    """The profile is for Prefect's own command, so that nobody need print or type the login."""
    values = served.client_environment().items()
    profile = "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values)
    write_whole(prefect_home() / PROFILE, f'active = "serve"\n[profiles.serve]\n{profile}', mode=0o600)
    stored = {"format_version": _FORMAT_VERSION, "served": asdict(served)}
    write_whole(prefect_home() / SERVE_FILE, json.dumps(stored) + "\n", mode=0o600)
