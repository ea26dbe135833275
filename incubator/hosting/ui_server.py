"""The process of the server that `incubator serve` starts: API, UI, background services and reports."""

import gc
import json
import os
import time

from incubator.child import leave, when_stopped
from incubator.hosting.login import Login
from incubator.hosting.reports import report_route
from incubator.hosting.served import Served
from incubator.hosting.start_server import SERVED_AS

# For the events that wait to be written.
LAST_WRITES_SECONDS = 10


def main(served: Served) -> None:
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(final=True)
    app.routes.insert(0, report_route())
    config = uvicorn.Config(
        Login(app, served),
        port=served.port,
        log_level="warning",
        access_log=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    resume_collections()

    def stop() -> None:
        server.should_exit = True
        time.sleep(LAST_WRITES_SECONDS)
        leave()

    when_stopped(stop)
    server.run()
    leave(0)


def resume_collections() -> None:
    """By default a full garbage collection stops a server for up to half a second, every few seconds."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()


if __name__ == "__main__":
    main(Served(**json.loads(os.environ.pop(SERVED_AS))))
