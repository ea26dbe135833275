"""A stand-in for the Hugging Face hub."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import HfApi, constants, hf_hub_url

COMMIT = "a" * 40


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.command, self.path))
        self.server.agents.add(self.headers["user-agent"])
        listing = re.fullmatch(r"/api/models/([^/]+/[^/?]+)", self.path)
        download = re.fullmatch(r"/([^/]+/[^/]+)/resolve/\w+/(.+)", self.path)
        files = self.server.repos.get((listing or download or "  ")[1])
        if files is None or (download and download[2] not in files):
            self.send_error(self.server.refusal)
            return
        if listing:
            body = json.dumps({"id": listing[1], "siblings": [{"rfilename": f} for f in files]}).encode()
        else:
            body = files[download[2]]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


def point_hub_at(address, monkeypatch):
    """What HF_ENDPOINT does when it is set before the client is imported."""
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    assert HfApi().endpoint == address and hf_hub_url("o/r", "file").startswith(address)


@contextmanager
def serving_hub(cache, monkeypatch):
    """Serves `server.repos`, which holds each repository's files by name."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), HubHandler)
    server.repos, server.seen, server.agents, server.refusal = {}, [], set(), 404
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    point_hub_at(f"http://127.0.0.1:{server.server_port}", monkeypatch)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield server
    server.shutdown()
    server.server_close()


def downloads(server):
    return [path.rpartition("/")[2] for method, path in server.seen if method == "GET" and "resolve" in path]
