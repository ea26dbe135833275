"""What the SDKs leave open: only this host's key is sent, and a whole attempt has limits of time and size."""

import ipaddress
import math
import socket
import threading
import time
import urllib.request
from contextlib import closing, suppress
from typing import Any

import httpx2

from incubator.errors import ProviderDown, Transient
from incubator.providers.base import MAX_REPLY_BYTES
from incubator.providers.endpoint import Endpoint

# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables to a request for any host.
_HARMLESS_HEADERS = ("host", "accept", "content-type", "content-length", "anthropic-version", "user-agent")
_REPLY_HEADERS = ("retry-after", "retry-after-ms", "date", "x-gemini-service-tier")
# Probes stop routers from forgetting a connection that is silent while a model thinks.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, option), 30)
    for option in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")
    if hasattr(socket, option)
]
_ONE_CONNECTION = httpx2.Limits(max_connections=1, keepalive_expiry=60)


class _Line:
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
    """Raises only Transient. It opens as many connections as there are calls in flight."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._proxy = _proxy_for(endpoint)
        self._tls = httpx2.create_ssl_context()
        self._idle: list[_Line] = []
        self._lines: list[_Line] = []
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="call_timeout", daemon=True).start()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        line, host = self._free_line(), self._endpoint.host
        deadline = line.deadline = time.monotonic() + self._timeout
        try:
            with closing(line.transport.handle_request(self._addressed(request, line))) as reply:
                return _read(reply)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Transient(f"Could not connect to {host}: {error}", unreachable=True) from None
        except (httpx2.RequestError, OSError) as error:
            if time.monotonic() >= deadline:
                message = f"No full reply from {host} within {self._timeout:g} s (call_timeout)."
                raise Transient(message, maybe_billed=True) from None
            raise Transient(f"The connection to {host} broke: {error}", maybe_billed=True) from None
        finally:
            line.deadline = math.inf
            self._idle.append(line)

    def close(self) -> None:
        self._closed.set()
        for line in self._lines:
            line.deadline = 0
            line.hang_up_if_late()
            line.transport.close()

    def _watch(self) -> None:
        """The timeouts of httpx apply to each read, so a server that trickles never meets them."""
        while not self._closed.wait(min(1, self._timeout / 10)):
            for line in self._lines:
                line.hang_up_if_late()

    def _free_line(self) -> _Line:
        with suppress(IndexError):
            return self._idle.pop()
        transport = httpx2.HTTPTransport(
            verify=self._tls, proxy=self._proxy, limits=_ONE_CONNECTION, socket_options=_KEEP_ALIVE
        )
        self._lines.append(line := _Line(transport))
        return line

    def _addressed(self, request: httpx2.Request, line: _Line) -> httpx2.Request:
        """A copy with the secrets, since the SDKs and httpx log the request that they hold."""
        endpoint = self._endpoint
        headers = {
            name: value
            for name, value in request.headers.items()
            if name in _HARMLESS_HEADERS or (endpoint.is_vendor_account and name != "x-api-key")
        }
        return httpx2.Request(
            request.method,
            request.url.copy_with(query=endpoint.query.encode()) if endpoint.query else request.url,
            headers=headers | {"authorization": endpoint.authorization},
            stream=request.stream,
            extensions={**request.extensions, "trace": line.trace},
        )


def _read(reply: httpx2.Response) -> httpx2.Response:
    """Counts bytes after decompression, and stops reading at the limit."""
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise Transient(f"The reply passed the limit of {MAX_REPLY_BYTES:,} bytes.", maybe_billed=True)
    headers = [(name, value) for name, value in reply.headers.raw if name.decode().lower() in _REPLY_HEADERS]
    return httpx2.Response(reply.status_code, headers=headers, content=bytes(content))


def _proxy_for(endpoint: Endpoint) -> httpx2.Proxy | None:
    """Follows HTTPS_PROXY, NO_PROXY and their kin. A server on this machine is always called directly."""
    scheme, _, address = endpoint.base_url.partition("://")
    proxies = urllib.request.getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or is_this_machine(endpoint.host) or urllib.request.proxy_bypass(address.partition("/")[0]):
        return None
    with suppress(ValueError, httpx2.InvalidURL):
        proxy = httpx2.Proxy(url if "://" in url else f"http://{url}")
        if proxy.url.scheme in ("http", "https"):
            return proxy
    variable = f"{scheme if proxies.get(scheme) else 'all'}_proxy".upper()
    raise ProviderDown(
        f"{variable} is not the address of an HTTP proxy. Correct it, or add {endpoint.host} to NO_PROXY."
    )


def is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    # Servers often print 0.0.0.0 as their address.
    return address.is_loopback or address.is_unspecified
