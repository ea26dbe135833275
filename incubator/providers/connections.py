"""Reusable connections on which every wait ends at the attempt's deadline.

An HTTP client's own timeouts apply to each read, so a server that trickles never meets them.
"""

import socket
import ssl
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import httpcore2

CONNECT_SECONDS = 20
IDLE_SECONDS = 60

# Probes stop routers from forgetting a connection that is silent while a model thinks.
_PROBES = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 15, "TCP_KEEPCNT": 6}
_tls_lock = threading.Lock()
_tls_context = cache(httpcore2.default_ssl_context)


def shared_tls_context() -> ssl.SSLContext:
    with _tls_lock:
        return _tls_context()


class Line(httpcore2.NetworkBackend):
    """One connection, used by one attempt at a time and opened again when the server has closed it.

    A pool of many would poll every idle connection, under one lock, twice in each call.
    """

    def __init__(self, secure: bool, proxy: httpcore2.Proxy | None) -> None:
        self.deadline = 0.0
        self._stream: _Stream | None = None
        self.pool = httpcore2.ConnectionPool(
            ssl_context=shared_tls_context() if secure else None,
            proxy=proxy,
            max_connections=1,
            keepalive_expiry=IDLE_SECONDS,
            network_backend=self,
        )

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise httpcore2.ReadTimeout("timed out")
        return left

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        stream = httpcore2.SyncBackend().connect_tcp(host, port, min(CONNECT_SECONDS, self.seconds_left()))
        connection = stream.get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in _PROBES.items():
            # Each system has only some of them.
            with suppress(AttributeError, OSError):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
        self._stream = _Stream(stream, self)
        return self._stream

    def hang_up(self) -> None:
        """Ends the attempt that another thread is waiting on."""
        self.deadline = 0
        if self._stream:
            with suppress(OSError):
                self._stream.get_extra_info("socket").shutdown(socket.SHUT_RDWR)


class _Stream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream, line: Line) -> None:
        self._stream = stream
        self._line = line

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, self._line.seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, self._line.seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        seconds = min(CONNECT_SECONDS, self._line.seconds_left())
        self._stream = self._stream.start_tls(ssl_context, server_hostname, seconds)
        return self

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
