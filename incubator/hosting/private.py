"""The process of a private Prefect server: the API alone, in memory, with no background service."""

import asyncio
import gc
import os
import shutil
import socket
import sys
import threading
from typing import Literal

from incubator.hosting.ui_server import OBJECTS_BETWEEN_COLLECTIONS


def main(port: int) -> None:
    # Bound first, so that the port cannot be taken during the imports.
    listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    # asyncio sets this only on sockets of its own making. Without it, a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.environ |= {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": "sqlite+aiosqlite:///:memory:",
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_LOGGING_LEVEL": "WARNING",
    }
    gc.disable()
    asyncio.run(_serve(listener))


async def _serve(listener: socket.socket) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    from incubator.hosting.internals import create_tables

    app = create_app(ephemeral=True, final=True)
    # Without them, the server's own start runs the migrations, and the first request waits for that.
    has_tables = await create_tables()
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 20, 20)
    gc.enable()
    print("ready", flush=True)
    lifespan: Literal["on", "off"] = "off" if has_tables else "on"
    config = uvicorn.Config(
        app, lifespan=lifespan, log_level="warning", access_log=False, timeout_keep_alive=60
    )
    await uvicorn.Server(config).serve([listener])


def _end_with_parent() -> None:
    """The pipe closes however the parent ends, kill -9 included."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
