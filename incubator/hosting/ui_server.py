"""The process of the server that `incubator serve` starts: API, UI and background services."""

import gc
import os
import sys
import threading
import time

from incubator.hosting.environment import LOCAL_HOSTS

# For the events that wait to be written.
LAST_WRITES_SECONDS = 10
# By default a full collection comes every few seconds of work, and stops the server for up to half a second.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(port: int, reports: str) -> None:
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app
    from starlette.middleware.trustedhost import TrustedHostMiddleware
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    prefect = create_app(final=True)
    # It holds a link to the folder of each run that this server has seen.
    prefect.routes.insert(0, Mount("/reports", StaticFiles(directory=reports, follow_symlink=True)))
    # Without this, a web page could reach the API by pointing its own host name at this machine.
    app = TrustedHostMiddleware(prefect, allowed_hosts=LOCAL_HOSTS)
    config = uvicorn.Config(
        app,
        port=port,
        log_level="warning",
        access_log=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 20, 20)
    gc.enable()

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        server.should_exit = True
        time.sleep(LAST_WRITES_SECONDS)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    server.run()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
