"""The process of a private Prefect server: the API alone, in memory, with no background service."""

import asyncio
import gc
import os
import socket
import sqlite3
import sys
import zlib
from contextlib import closing, suppress
from pathlib import Path

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from incubator.child import end_with_parent
from incubator.hosting.start_server import resume_collections
from incubator.store.files import write_whole

# Every connection of this process sees the same database under this name.
IN_MEMORY = "file::memory:?cache=shared"


async def serve(port: int, copies: Path) -> None:
    # Bound first, so that the port cannot be taken during the imports.
    listener = socket.create_server(("127.0.0.1", port), backlog=1024)
    # asyncio sets this only on sockets of its own making. Without it, a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    os.environ["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = f"sqlite+aiosqlite:///{IN_MEMORY}&uri=true"
    import prefect
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    with closing(sqlite3.connect(IN_MEMORY, uri=True)) as database:
        # Prefect's migrations take seconds, so their outcome is kept.
        copy = copies / f"empty-database-{prefect.__version__}.sql.zlib"
        if not load_copy(database, copy):
            await provide_database_interface().create_db()
            save_copy(database, copy)
        app = create_app(ephemeral=True, final=True)
        app.routes.insert(0, WebSocketRoute("/api/events/in", _drop_events))
        resume_collections()
        # The lifespan would migrate again, and start the services.
        config = uvicorn.Config(
            app, lifespan="off", log_level="warning", access_log=False, timeout_keep_alive=60
        )
        await uvicorn.Server(config).serve([listener])


def load_copy(database: sqlite3.Connection, copy: Path) -> bool:
    """False, with the database still empty, if the copy is missing or fails zlib's checksum."""
    try:
        database.executescript(zlib.decompress(copy.read_bytes()).decode())
    except (OSError, zlib.error, sqlite3.Error):
        database.rollback()
        return False
    return True


def save_copy(database: sqlite3.Connection, copy: Path) -> None:
    # Without a copy, the next start is only slower.
    with suppress(OSError):
        write_whole(copy, zlib.compress("\n".join(database.iterdump()).encode()))


async def _drop_events(client: WebSocket) -> None:
    """Nobody can look at this server's events, and reading them would be most of its work."""
    await client.accept(subprotocol="prefect")
    await client.receive_text()
    await client.send_json({"type": "auth_success"})
    async for _ in client.iter_text():
        pass


if __name__ == "__main__":
    gc.disable()
    end_with_parent()
    asyncio.run(serve(int(sys.argv[1]), Path(sys.argv[2])))
