"""The login of `incubator serve`: one layer around the whole app, so that no route can be left open."""

import asyncio
import hmac
import json
from base64 import b64encode
from contextlib import suppress

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from incubator.hosting.served import Served

LOCAL_HOSTS = ("127.0.0.1", "localhost")
COOKIE_SECONDS = 365 * 24 * 3600
FIRST_MESSAGE_SECONDS = 10
LOG_IN = "To log in, open the link that `incubator serve` printed. Run that command again to see it."


class Login:
    """Programs send Prefect's auth string. A browser gets a cookie from the link."""

    def __init__(self, app: ASGIApp, served: Served) -> None:
        self._app, self._served = app, served
        self._header = f"Basic {b64encode(served.auth.encode()).decode()}"
        # Browsers share a host's cookies among its ports.
        self._cookie = f"incubator-{served.port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._app if scope["type"] == "lifespan" else self._door(scope))(scope, receive, send)

    def _door(self, scope: Scope) -> ASGIApp:
        asked, is_socket = HTTPConnection(scope), scope["type"] == "websocket"
        if not _is_from_here(asked):
            return WebSocketClose() if is_socket else PlainTextResponse("Not for other web sites.", 403)
        if not is_socket and _is(asked.query_params.get("login"), self._served.key):
            return self._welcome()
        if _is(asked.headers.get("authorization"), self._header):
            return self._app
        if _is(asked.cookies.get(self._cookie), self._served.key):
            return self._app
        if is_socket:
            return self._by_first_message if "prefect" in scope["subprotocols"] else WebSocketClose()
        return PlainTextResponse(LOG_IN, 401)

    def _welcome(self) -> Response:
        response = RedirectResponse("/", 303)
        response.set_cookie(self._cookie, self._served.key, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    async def _by_first_message(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Prefect's protocol has the login there, and its older clients send it nowhere else."""
        held, token = [await receive()], None
        await send({"type": "websocket.accept", "subprotocol": "prefect"})
        with suppress(TimeoutError, ValueError, LookupError, TypeError):
            held.append(await asyncio.wait_for(receive(), FIRST_MESSAGE_SECONDS))
            token = json.loads(held[-1]["text"])["token"]

        async def replay() -> Message:
            return held.pop(0) if held else await receive()

        async def accepted(message: Message) -> None:
            if message["type"] != "websocket.accept":
                await send(message)

        if _is(token, self._served.auth):
            await self._app(scope, replay, accepted)
        elif held[-1]["type"] != "websocket.disconnect":
            await WebSocketClose(1008, "The login is missing or wrong.")(scope, receive, send)


def _is(given: object, secret: str) -> bool:
    return isinstance(given, str) and hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _is_from_here(asked: HTTPConnection) -> bool:
    """Another site may link here, and no more. It could point a host name of its own at this machine."""
    header = asked.headers.get
    host = header("host", "")
    is_link = asked.scope.get("method") == "GET" and header("sec-fetch-dest") == "document"
    return (
        host.partition(":")[0] in LOCAL_HOSTS
        and header("origin") in (None, f"http://{host}")
        and (is_link or header("sec-fetch-site") in (None, "none", "same-origin"))
    )
