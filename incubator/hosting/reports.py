"""`/reports/` of `incubator serve`. An address mirrors the file's own, so every relative link holds."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from incubator.hosting.served import prefect_home
from incubator.store import layout
from incubator.store.files import write_whole

_NAME = r"[^./\\:][^/\\:]*"
# In an output folder: what a page shows or links to. Not the inputs, the settings, the marks or the ledger.
_FOR_READERS = re.compile(
    rf"index\.html|(?P<run>{_NAME})/({_NAME}\.(html|csv)|memos/{_NAME}\.(html|md)"
    rf"|numbers/{_NAME}\.(xlsx|svg)|decks/{_NAME}\.pptx|transcripts/{_NAME}\.json)"
)


def shared_address(out: Path) -> str:
    """Adds an output folder to those that are served, and gives its address."""
    out = Path(os.path.abspath(out))  # noqa: PTH100 (a browser drops "..", and knows of no symlinks)
    address = out.as_uri().removeprefix("file:").strip("/")
    if not (entry := _entry(unquote(address))).exists():
        write_whole(entry, str(out))
    return f"/reports/{address}"


def report_route() -> Route:
    async def read(request: Request) -> Response:
        parts = request.path_params["path"].split("/")
        for depth in (1, 2, 3):
            entry, file = _entry("/".join(parts[:-depth])), "/".join(parts[-depth:])
            if (wanted := _FOR_READERS.fullmatch(file)) and entry.exists():
                out = Path(entry.read_text(encoding="utf-8"))
                if not wanted["run"] or (out / wanted["run"] / layout.MANIFEST).exists():
                    files = StaticFiles(directory=out, check_dir=False)
                    response = await files.get_response(file, request.scope)
                    response.headers["Cache-Control"] = "private, no-cache"
                    return response
        if parts[1:] == [layout.REPORT] and (entry := _listed() / parts[0]) in _listed().glob("*-*"):
            # Prefect's history holds links of earlier releases, which listed each run by its id.
            run = entry.resolve() if entry.is_symlink() else Path(entry.read_text(encoding="utf-8"))
            return RedirectResponse(f"{shared_address(run.parent)}/{run.name}/{layout.REPORT}")
        return PlainTextResponse("There is no such report.", 404)

    return Route("/reports/{path:path}", read)


def _listed() -> Path:
    return prefect_home() / "reports"


def _entry(address: str) -> Path:
    return _listed() / hashlib.sha256(address.encode(errors="replace")).hexdigest()
