"""Stand-ins for Tavily, Exa and SearXNG on 127.0.0.1, with each service's own errors."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "search-key-0123456789"
KEY_VARIABLE = "STAND_IN_SEARCH_KEY"
SERVICES = ("tavily", "exa", "searxng")
PAGE = {
    "url": "https://news.example.com/hemlark",
    "title": "Hemlark raises a seed round",
    "text": "Hemlark raised $2M. It matches garment offcuts with small makers.",
    "published": "2026-03-04T00:00:00.000Z",
}


def _tavily(status, text, headers=None):
    return status, headers or {}, {"detail": {"error": text}}


def _exa(status, tag, headers=None):
    return status, headers or {}, {"requestId": "r1", "error": tag.replace("_", " ").lower(), "tag": tag}


# Each is a status, headers and a body.
FAULTS = {
    "tavily": {
        "bad request": _tavily(400, "Query is too long."),
        "bad key": _tavily(401, f"Unauthorized: {KEY} is not a valid key."),
        "forbidden": _tavily(403, "Forbidden."),
        "bad field": (422, {}, {"detail": [{"loc": ["body", "query"], "msg": "Field required"}]}),
        "rate limit": _tavily(429, "Too many requests.", {"retry-after": "7"}),
        "plan limit": _tavily(432, "This request exceeds your plan's limit."),
        "pay-as-you-go limit": _tavily(433, "This request exceeds the pay-as-you-go limit."),
    },
    "exa": {
        "bad request": _exa(400, "INVALID_REQUEST_BODY"),
        "bad key": _exa(401, "INVALID_API_KEY"),
        "no credits": _exa(402, "NO_MORE_CREDITS"),
        "key budget": _exa(402, "API_KEY_BUDGET_EXCEEDED"),
        "team budget": _exa(402, "TEAM_BUDGET_EXCEEDED"),
        "rate limit": _exa(429, "RATE_LIMIT_EXCEEDED"),
    },
    "searxng": {
        "json is off": (403, {}, "<!doctype html><title>403 Forbidden</title>"),
        "bad request": (400, {}, {"error": "No query"}),
        "engines failed": (200, {}, {"results": [], "unresponsive_engines": [["pages", "timeout"]]}),
        "limiter": (429, {}, "Too Many Requests"),
    },
}
for _faults in FAULTS.values():
    _faults |= {
        "crash": (500, {}, {"error": "search error"}),
        "gateway timeout": (504, {}, "<h1>Gateway Timeout</h1>"),
        "redirect": (302, {"location": "/elsewhere"}, ""),
        "web page": (200, {}, "<!doctype html><title>Search</title>"),
        "cut off": (200, {"content-length": "999"}, '{"results": ['),
    }


class SearchService(ThreadingHTTPServer):
    """Each request takes the next of `script`: a fault's name, "hang", or a reply. Then `pages` answer.

    `pages` is a list like [PAGE], or a function from the query to one.
    """

    def __init__(self, kind, *script, pages=(PAGE,)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kind, self.script, self.pages = kind, list(script), pages
        self.requests, self.stopped = [], threading.Event()
        self.config = {"type": kind, "base_url": f"http://127.0.0.1:{self.server_port}"}
        if kind != "searxng":
            self.config["api_key_env"] = KEY_VARIABLE

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def reply(self, method, path, headers, sent):
        self.requests.append(sent)
        if self.script:
            step = self.script.pop(0)
            if step == "hang":
                self.stopped.wait()
                step = "crash"
            return FAULTS[self.kind][step] if isinstance(step, str) else step
        if path != "/search":
            return 404, {}, "Not Found"
        return getattr(self, f"_{self.kind}")(method, headers, sent)

    def _found(self, query):
        return self.pages(query) if callable(self.pages) else self.pages

    def _tavily(self, method, headers, sent):
        if headers.get("authorization") != f"Bearer {KEY}":
            return FAULTS["tavily"]["bad key"]
        if method != "POST" or len(sent["query"]) > 400:
            return FAULTS["tavily"]["bad request"]
        results = [
            {"url": page["url"], "title": page["title"], "content": "A summary.", "score": 0.8}
            | {"raw_content": page["text"] if sent.get("include_raw_content") else None}
            for page in self._found(sent["query"])[: sent["max_results"]]
        ]
        usage = {"credits": 1 if sent.get("search_depth") == "basic" else 2}
        return 200, {}, {"query": sent["query"], "results": results, "usage": usage}

    def _exa(self, method, headers, sent):
        if headers.get("x-api-key") != KEY:
            return FAULTS["exa"]["bad key"]
        most = sent.get("contents", {}).get("text", {}).get("maxCharacters", 0)
        if method != "POST" or "text" in sent or most > 10_000:
            return FAULTS["exa"]["bad request"]
        results = [
            {"url": page["url"], "title": page["title"], "publishedDate": page.get("published")}
            | ({"text": page["text"]} if "text" in sent.get("contents", {}) else {})
            for page in self._found(sent["query"])[: sent["numResults"]]
        ]
        return 200, {}, {"requestId": "r1", "results": results, "costDollars": {"total": 0.005}}

    def _searxng(self, method, headers, sent):
        if method != "GET" or sent.get("format") != "json":
            return FAULTS["searxng"]["web page"]
        if not sent.get("q"):
            return FAULTS["searxng"]["bad request"]
        if any(word.startswith(("!", ":", "<")) for word in sent["q"].split()):
            return FAULTS["searxng"]["redirect"]
        results = [
            {"url": p["url"], "title": p["title"], "content": p["text"], "publishedDate": p.get("published")}
            for p in self._found(sent["q"])
        ]
        return 200, {}, {"query": sent["q"], "results": results, "unresponsive_engines": []}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, posted = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        sent = json.loads(posted) if posted else dict(parse_qsl(address.query))
        status, headers, body = self.server.reply(self.command, address.path, self.headers, sent)
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in ({"content-length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
