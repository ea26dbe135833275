"""The process of the server that `incubator serve` starts: Prefect's, with the workspace and the reports."""

import gc
import json
import os
import time

from incubator.child import leave, when_stopped
from incubator.hosting.login import Login
from incubator.hosting.served import Served
from incubator.hosting.start_server import SERVED_AS, WORKSPACE, resume_collections

# For the events that wait to be written.
LAST_WRITES_SECONDS = 10


def main(served: Served) -> None:
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    from incubator.web.app import connected, routes

    app = create_app(final=True)
    if described := os.environ.pop(WORKSPACE, None):
        app.router.routes[:0] = routes(connected(served, **json.loads(described)))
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


if __name__ == "__main__":
    main(Served(**json.loads(os.environ.pop(SERVED_AS))))
