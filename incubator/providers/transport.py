"""HTTP for model calls and searches. Unlike a client's own, it limits a whole attempt's time and size."""

import math
import socket
import threading
import time
import urllib.request
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import httpx2

from incubator.errors import ProviderDown, Transient
from incubator.providers.vendors import is_this_machine

_REPLY_HEADERS = ("retry-after", "retry-after-ms", "date", "x-gemini-service-tier")
# Probes stop routers from forgetting a connection that is silent while a model thinks.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, option), 30)
    for option in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")
    if hasattr(socket, option)
]
_ONE_CONNECTION = httpx2.Limits(max_connections=1, keepalive_expiry=60)


class _Connection:
    """One connection, used by one attempt at a time, so that another thread can end that attempt."""

    def __init__(self, transport: httpx2.HTTPTransport) -> None:
        self.transport = transport
        self.deadline = math.inf
        self._socket: socket.socket | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")
            self.hang_up_if_late()

    def hang_up_if_late(self) -> None:
        if self._socket and time.monotonic() >= self.deadline:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)


class Transport(httpx2.BaseTransport):
    """Connections to one server, as many as there are calls in flight. A request raises only Transient.

    `sign` makes a copy of a request with the secrets in it, since clients log the one that they hold.
    """

    def __init__(
        self,
        url: str,
        sign: Callable[[httpx2.Request], httpx2.Request],
        timeout: float,
        most_bytes: int,
        timeout_setting: str = "",
    ) -> None:
        self._sign = sign
        self._timeout = timeout
        self._setting = f" ({timeout_setting})" if timeout_setting else ""
        self._most_bytes = most_bytes
        self._proxy = _proxy_for(httpx2.URL(url))
        # On Windows and macOS this is the system's store, which holds a company's own certificates.
        self._tls = httpx2.create_ssl_context()
        self._idle: list[_Connection] = []
        self._connections: list[_Connection] = []
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="call_timeout", daemon=True).start()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        connection, host, signed = self._free_connection(), request.url.host, self._sign(request)
        signed.extensions = {**request.extensions, "trace": connection.trace}
        deadline = connection.deadline = time.monotonic() + self._timeout
        try:
            with closing(connection.transport.handle_request(signed)) as reply:
                return _read(reply, self._most_bytes)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Transient(f"Could not connect to {host}: {error}", unreachable=True) from None
        except (httpx2.RequestError, OSError) as error:
            if time.monotonic() >= deadline:
                message = f"No full reply from {host} within {self._timeout:g} s{self._setting}."
                raise Transient(message, maybe_billed=True) from None
            raise Transient(f"The connection to {host} broke: {error}", maybe_billed=True) from None
        finally:
            connection.deadline = math.inf
            self._idle.append(connection)

    def close(self) -> None:
        self._closed.set()
        for connection in self._connections:
            connection.deadline = 0
            connection.hang_up_if_late()
            connection.transport.close()

    def _watch(self) -> None:
        """The timeouts of httpx apply to each read, so a server that trickles never meets them."""
        while not self._closed.wait(min(1, self._timeout / 10)):
            for connection in self._connections:
                connection.hang_up_if_late()

    def _free_connection(self) -> _Connection:
        with suppress(IndexError):
            return self._idle.pop()
        transport = httpx2.HTTPTransport(
            verify=self._tls, proxy=self._proxy, limits=_ONE_CONNECTION, socket_options=_KEEP_ALIVE
        )
        self._connections.append(connection := _Connection(transport))
        return connection


def _read(reply: httpx2.Response, most_bytes: int) -> httpx2.Response:
    """Counts bytes after decompression, and stops reading at the limit."""
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        if len(content) > most_bytes:
            raise Transient(f"The reply passed the limit of {most_bytes:,} bytes.", maybe_billed=True)
    headers = [(name, value) for name, value in reply.headers.raw if name.decode().lower() in _REPLY_HEADERS]
    return httpx2.Response(reply.status_code, headers=headers, content=bytes(content))


def _proxy_for(server: httpx2.URL) -> httpx2.Proxy | None:
    """Follows HTTPS_PROXY, NO_PROXY and their kin. A server on this machine is always called directly."""
    scheme = server.scheme
    proxies = urllib.request.getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or is_this_machine(server.host) or urllib.request.proxy_bypass(server.netloc.decode()):
        return None
    with suppress(ValueError, httpx2.InvalidURL):
        proxy = httpx2.Proxy(url if "://" in url else f"http://{url}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    variable = f"{scheme if proxies.get(scheme) else 'all'}_proxy".upper()
    raise ProviderDown(
        f"{variable} is not the address of an HTTP proxy. Correct it, or add {server.host} to NO_PROXY."
    )
