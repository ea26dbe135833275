"""The process of the server that `incubator serve` starts: API, UI, background services and reports."""

import gc
import sys
import time
from pathlib import Path

from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from incubator.child import leave, when_stopped

LOCAL_HOSTS = ("127.0.0.1", "localhost")
# For the events that wait to be written.
LAST_WRITES_SECONDS = 10


def main(port: int, reports: Path) -> None:
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    prefect = create_app(final=True)
    prefect.routes.insert(0, report_route(reports))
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
    resume_collections()

    def stop() -> None:
        server.should_exit = True
        time.sleep(LAST_WRITES_SECONDS)
        leave()

    when_stopped(stop)
    server.run()
    leave(0)


def report_route(reports: Path) -> Route:
    """Serves runs' folders. `reports` has a file for each run, which holds the path of its folder."""

    async def read(request: Request) -> Response:
        entry = reports / request.path_params["run_id"]
        if entry not in reports.iterdir():
            return Response(status_code=404)
        # Earlier releases made links.
        folder = entry if entry.is_symlink() else entry.read_text(encoding="utf-8")
        files = StaticFiles(directory=folder, check_dir=False)
        return await files.get_response(request.path_params["file"], request.scope)

    return Route("/reports/{run_id}/{file:path}", read)


def resume_collections() -> None:
    """By default a full garbage collection stops a server for up to half a second, every few seconds."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)
    gc.enable()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
