"""The HTTP layer under the SDKs: one request, to one host, with that host's key, within set limits."""

import ipaddress
import time
import urllib.request
from collections.abc import Iterator
from contextlib import suppress

import httpcore2
import httpx2

from incubator.errors import ProviderDown, Transient
from incubator.providers.base import MAX_REPLY_BYTES
from incubator.providers.connections import Line
from incubator.providers.endpoint import Endpoint

# The SDKs add headers from OPENAI_* and ANTHROPIC_* variables to a request for any host.
_HARMLESS_HEADERS = (b"accept", b"content-type", b"content-length", b"anthropic-version", b"user-agent")
_NETWORK_ERRORS = (
    httpcore2.NetworkError,
    httpcore2.TimeoutException,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpx2.DecodingError,
    OSError,
)


class ErrorStatus(Exception):
    """Any reply but a 2xx. Raised below the SDKs, so that both give it one form and follow no redirect."""

    def __init__(self, response: httpx2.Response) -> None:
        super().__init__(response.status_code)
        self.response = response


class Transport(httpx2.BaseTransport):
    """Raises ErrorStatus or Transient. It opens as many connections as there are calls in flight."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._proxy = _proxy_for(endpoint)
        self._idle: list[Line] = []
        self._lines: list[Line] = []

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            line = self._idle.pop()
        except IndexError:
            line = Line(request.url.scheme == "https", self._proxy)
            self._lines.append(line)
        line.deadline = time.monotonic() + self._timeout
        try:
            response = self._exchange(line, request)
        finally:
            self._idle.append(line)
        if not response.is_success:
            raise ErrorStatus(response)
        return response

    def close(self) -> None:
        for line in self._lines:
            line.hang_up()
            line.pool.close()

    def _exchange(self, line: Line, request: httpx2.Request) -> httpx2.Response:
        url, host, sent = request.url, self._endpoint.host, False

        def body() -> Iterator[bytes]:
            nonlocal sent
            sent = True
            yield request.content

        target = url.raw_path + (f"?{self._endpoint.query}".encode() if self._endpoint.query else b"")
        address = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=target)
        try:
            with line.pool.stream("POST", address, headers=self._headers(request), content=body()) as reply:
                return _read(reply)
        except _NETWORK_ERRORS as error:
            if not sent:
                raise Transient(f"Could not connect to {host}: {error}", unreachable=True) from None
            if isinstance(error, httpcore2.TimeoutException):
                message = f"No full reply from {host} within {self._timeout:g} s (call_timeout)."
                raise Transient(message, maybe_billed=True) from None
            raise Transient(f"The connection to {host} broke: {error}", maybe_billed=True) from None

    def _headers(self, request: httpx2.Request) -> list[tuple[bytes, bytes]]:
        headers = {name.lower(): value for name, value in request.headers.raw}
        if not self._endpoint.is_vendor_account:
            headers = {
                name: value
                for name, value in headers.items()
                if name in _HARMLESS_HEADERS or name.startswith(b"x-stainless-")
            }
        headers.pop(b"x-api-key", None)
        own = {b"host": request.url.netloc, b"authorization": self._endpoint.authorization.encode()}
        return list((own | headers | own).items())


def _read(reply: httpcore2.Response) -> httpx2.Response:
    """Counts bytes after decompression, and stops reading at the limit."""
    encoded = httpx2.Response(reply.status, headers=reply.headers, content=reply.iter_stream())
    content = bytearray()
    for chunk in encoded.iter_bytes():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise Transient(f"The reply passed the limit of {MAX_REPLY_BYTES:,} bytes.", maybe_billed=True)
    wanted = (b"retry-after", b"retry-after-ms", b"date")
    headers = [(name, value) for name, value in reply.headers if name.lower() in wanted]
    return httpx2.Response(reply.status, headers=headers, content=bytes(content))


def _proxy_for(endpoint: Endpoint) -> httpcore2.Proxy | None:
    """Follows HTTPS_PROXY, NO_PROXY and their kin. A server on this machine is always called directly."""
    scheme, _, address = endpoint.base_url.partition("://")
    proxies = urllib.request.getproxies()
    url = proxies.get(scheme) or proxies.get("all")
    if not url or is_this_machine(endpoint.host) or urllib.request.proxy_bypass(address.partition("/")[0]):
        return None
    with suppress(ValueError, httpx2.InvalidURL):
        proxy = httpx2.Proxy(url if "://" in url else f"http://{url}")
        if proxy.url.scheme in ("http", "https"):
            return httpcore2.Proxy(str(proxy.url), auth=proxy.raw_auth)
    variable = f"{scheme if proxies.get(scheme) else 'all'}_proxy".upper()
    raise ProviderDown(
        f"{variable} is not the address of an HTTP proxy. Correct it, or add {endpoint.host} to NO_PROXY."
    )


def is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
