"""A stand-in for the vendors, for tests and benchmarks that go through the real SDKs.

    with Loopback(latency=0.05, fault=disturb(0.2, seed=1)) as server:
        config, keys = {"providers": server.providers()}, server.env()

An answer depends only on the provider, the step and the prompt, so a retry means the same score.
"""

import hashlib
import json
import random
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from urllib.parse import urlsplit

from incubator.providers.material import Material
from incubator.schemas.ideas import by_address
from tests.support import loopback_wire as wire
from tests.support.loopback_answers import invent, overridden, step_of
from tests.support.loopback_faults import Fault, disturb, written
from tests.support.loopback_http import Server

__all__ = ["NAMES", "PRICE", "Call", "Fault", "Loopback", "disturb"]

NAMES = ("openai", "anthropic", "deepseek", "gemini")
PRICE = {"input": 1.0, "output": 4.0, "cached_input": 0.1, "cache_write": 1.25}
PICTURE_TOKENS = 1200
CORRECTION = "\n\n# Your last reply was not usable"

_PROTOCOLS = dict(zip(NAMES, (wire.RESPONSES, wire.MESSAGES, wire.CHAT, wire.CHAT), strict=True))
_BROKEN_CONNECTIONS = ("drop", "drop_mid_body", "hang", "trickle", "trickle_headers", "oversized")


@dataclass
class Billed:
    """`input` includes `cached` and `cache_write`; `output` includes `thinking`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    thinking: int = 0


@dataclass(eq=False)
class Call:
    id: str
    """The same for every attempt at one call."""
    provider: str
    protocol: str
    step: str
    system: str = field(repr=False)
    """Without the schema that an adapter may have added."""
    user: str = field(repr=False)
    body: dict = field(repr=False)
    headers: dict = field(repr=False)
    """Names are in lower case."""
    max_output_tokens: int
    client_port: int
    started: float
    target: str = field(default="", repr=False)
    """As in the request line."""
    finished: float | None = None
    attempt: int = 0
    """How often this call was seen before."""
    answer: dict | None = field(default=None, repr=False)
    fault: Fault | None = None
    tokens: Billed = field(default_factory=Billed)
    cost_usd: float = 0.0

    @property
    def key(self):
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ")

    @cached_property
    def pictures(self):
        return wire.pictures(self.protocol, self.body)

    def material(self, name):
        """The records quoted under this name in the prompt."""
        blocks = re.findall(rf'<\w+ name="{name}">(.*?)</\w+>', self.system + self.user, re.DOTALL)
        as_text = by_address(Material(self.user).parts(name))
        return [as_text if block.startswith("\n") else json.loads(block) for block in blocks]


class Loopback:
    """`latency`, `script` and `fault` may be replaced while it runs. `fault` may return just a kind."""

    def __init__(self, latency=0.0, script=None, fault=None):
        self.latency, self.script, self.fault = latency, script, fault
        self.calls = []
        self.format_refusals = []
        """Requests turned away for their form, at once and for free. They are not in `calls`."""
        self._entries = {}
        self._attempts = Counter()
        self._prefixes = set()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = Server(self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        return self

    def __exit__(self, *_):
        self._server.stop()

    def providers(self, names=NAMES, **overrides):
        """Entries for pipeline.yaml. An override is for all, or for one: `gemini={"concurrency": 2}`."""
        shared = {key: value for key, value in overrides.items() if key not in names}
        for index, name in enumerate(names):
            protocol = _PROTOCOLS.get(name, (wire.RESPONSES, wire.MESSAGES, wire.CHAT)[index % 3])
            chosen = {"type": protocol} | shared | overrides.get(name, {})
            entry = {
                "name": name,
                "model": f"loopback-{name}",
                "base_url": f"{self.url}/{name}" + ("" if chosen["type"] == wire.MESSAGES else "/v1"),
                "api_key_env": _key_variable(name),
                "price": dict(PRICE),
            }
            self._entries[name] = {key: value for key, value in (entry | chosen).items() if value is not None}
        return [dict(self._entries[name]) for name in names]

    def env(self, names=NAMES):
        """Any other key gets the vendor's bad-key error, unless the entry has no `api_key_env`."""
        return {_key_variable(name): _key(name) for name in names}

    @property
    def billed_usd(self):
        return sum(call.cost_usd for call in self.calls)

    def peak(self, provider=None, step=None):
        """The most calls that were in flight at once."""
        calls = [
            call for call in self.calls if provider in (None, call.provider) and step in (None, call.step)
        ]
        changes = [(call.started, 1) for call in calls] + [(c.finished, -1) for c in calls if c.finished]
        return max(accumulate(change for _, change in sorted(changes)), default=0)

    def _answer(self, client, target, headers, body):
        started = time.monotonic()
        provider, _, endpoint = urlsplit(target).path.lstrip("/").partition("/")
        if not (protocol := wire.ENDPOINTS.get(endpoint)):
            return client.respond(404, {"content-type": "text/plain"}, b"404 page not found")
        system, user, schema, cap = wire.read_request(protocol, body)
        step = step_of(schema)
        identity = "\0".join((provider, step, system, user.partition(CORRECTION)[0]))
        identity += "".join(hashlib.sha256(jpeg).hexdigest() for jpeg in wire.pictures(protocol, body))
        digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]
        port = client.client_address[1]
        call = Call(digest, provider, protocol, step, system, user, body, headers, cap, port, started, target)
        if objection := wire.objection(call):
            self.format_refusals.append(call)
            return client.respond(400, {}, wire.error(call, objection))
        self._admit(call, schema)
        response = call.fault and wire.failure(call, call.fault)
        kind = call.fault and call.fault.kind
        if not (response or kind in _BROKEN_CONNECTIONS) or call.fault.billed:
            generated = self._generate(call, schema, kind)
            response = response or (200, {}, generated)
        latency = self.latency(call) if callable(self.latency) else self.latency
        if (remaining := started + latency - time.monotonic()) > 0:
            self._server.stopped.wait(remaining)
        if kind in _BROKEN_CONNECTIONS:
            return self._break(client, call, kind)
        # Marked before the reply leaves, so that the client's next call cannot seem to overlap it.
        call.finished = time.monotonic()
        return client.respond(*response)

    def _admit(self, call, schema):
        answer = schema and invent(schema, random.Random(call.id), call.user, len(call.pictures))
        call.answer = answer and overridden(answer, {})
        with self._lock:
            call.attempt = self._attempts[call.id]
            self._attempts[call.id] += 1
            self.calls.append(call)
        if answer and self.script:
            call.answer = overridden(answer, self.script(call) or {})
        if "api_key_env" in self._entries.get(call.provider, ()) and call.key != _key(call.provider):
            call.fault = Fault("bad_key")
        elif self.fault:
            fault = self.fault(call)
            call.fault = Fault(fault) if isinstance(fault, str) else fault

    def _generate(self, call, schema, kind):
        text, cap = written(call.answer, kind), call.max_output_tokens
        ending = kind if kind in ("truncated", "refusal", "finish_error") else "complete"
        if _tokens(text) > cap:
            text, ending = text[: cap * 4], "truncated"
            call.fault = call.fault or Fault("truncated")
        thinking = min(int(call.id[:2], 16), cap - _tokens(text))
        prompt = _tokens(call.system + call.user + (json.dumps(schema, separators=",:") if schema else ""))
        prompt += PICTURE_TOKENS * len(call.pictures)
        used = call.tokens = Billed(prompt, _tokens(text) + thinking, *self._cache(call), thinking)
        price = self._entries.get(call.provider, {}).get("price", PRICE)
        call.cost_usd = (
            (used.input - used.cached - used.cache_write) * price["input"]
            + used.cached * price.get("cached_input", price["input"])
            + used.cache_write * price.get("cache_write", price["input"])
            + used.output * price["output"]
        ) / 1e6
        return wire.reply(call, text, ending, kind)

    def _cache(self, call):
        """Tokens read from the prompt cache, and written to it. Anthropic caches only on request."""
        blocks = call.body.get("system")
        marked = isinstance(blocks, list) and any("cache_control" in block for block in blocks)
        if call.protocol == wire.MESSAGES and not marked:
            return 0, 0
        with self._lock:
            seen = (call.provider, call.system) in self._prefixes
            self._prefixes.add((call.provider, call.system))
        return (_tokens(call.system), 0) if seen else (0, _tokens(call.system) if marked else 0)

    def _break(self, client, call, kind):
        try:
            if kind == "hang":
                client.rfile.read(1)
            elif kind == "trickle_headers":
                client.connection.sendall(b"HTTP/1.1 200 ")
                while not self._server.stopped.wait(0.02):
                    client.connection.sendall(b"O")
            elif kind != "drop":
                client.begin(200, {"transfer-encoding": "chunked"}, b"1\r\n{\r\n")
            if kind in ("trickle", "oversized"):
                size, pause = (1, 0.02) if kind == "trickle" else (65_536, 0)
                while not self._server.stopped.wait(pause):
                    client.connection.sendall(b"%x\r\n%s\r\n" % (size, b" " * size))
        finally:
            call.finished = time.monotonic()
        client.drop()


def _tokens(text):
    return -(-len(text) // 4)


def _key_variable(name):
    return f"LOOPBACK_{re.sub(r'[^A-Z0-9]', '_', name.upper())}_KEY"


def _key(name):
    return f"sk-loopback-{name}-secret"
