"""One loaded model, shared by every seat that names it."""

import atexit
import json
import os
import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from incubator.child import Child
from incubator.errors import ProviderDown, Rejected, Transient
from incubator.providers.local.machine import usable_cores
from incubator.providers.local.models import WAYS_OUT
from incubator.providers.local.worker import WORKER

# Context costs memory whether or not it is used, so it starts small and doubles when a prompt needs it.
FIRST_CONTEXT = 8192
LARGEST_CONTEXT = 32_768
_CRASHES_IN_A_ROW = 3

Json = dict[str, Any]


class _Died(Exception):
    """The worker ended. The message is the best clue that it left."""


class _Worker(Child):
    def load(self, path: Path, context: int) -> None:
        # Threads that spin for long while waiting for each other crawl on a busy machine.
        env = {"GOMP_SPINCOUNT": "1000", **os.environ}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.start(WORKER, path.absolute(), context, usable_cores(), env=env, **pipes)

    def ask(self, request: Json) -> Json:
        assert self.process.stdin
        with suppress(OSError):  # `receive` says why the pipe broke.
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        return self.receive()

    def receive(self) -> Json:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if line.endswith(b"\n"):
            return dict(json.loads(line))
        status = self.process.wait()
        log = self.log()
        cause = re.search(r"(?:error loading model|GGML_ASSERT|\w+Error:).*", log) or re.search(r".+\Z", log)
        raise _Died(cause[0][:300] if cause else f"exit status {status}; it may have run out of memory")


class Engine:
    """Loads on first use and serves one call at a time, which is all that a CPU has room for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.seats = 0
        self._context = FIRST_CONTEXT
        self._turn = threading.Lock()
        self._worker: _Worker | None = None
        self._crashes = 0
        self._closed = False

    def complete(self, request: Json) -> Json:
        with self._turn:
            while True:
                reply = self._ask(request)
                overflow = _overflow(reply, request["max_tokens"])
                if overflow is None:
                    return reply
                needed, held = overflow
                # llama.cpp holds no more than the model was trained for, whatever it was asked.
                if held < self._context or max(needed, self._context) >= LARGEST_CONTEXT:
                    limit = held if held < self._context else LARGEST_CONTEXT
                    raise Rejected(
                        f"This call needs over {needed:,} tokens of context, and the local model "
                        f"{self.path.name} has at most {limit:,}. Shorten the thesis, persona or idea, "
                        "or give this seat a model with a longer context."
                    )
                while self._context <= max(needed, held):
                    self._context *= 2
                self._unload()

    def close(self) -> None:
        self._closed = True
        # Ends the call in flight, so that the lock comes free at once.
        if worker := self._worker:
            worker.kill()
        with self._turn:
            self._unload()

    def _ask(self, request: Json) -> Json:
        try:
            reply = (self._worker or self._load()).ask(request)
        except _Died as cause:
            self._unload()
            self._require_open()
            self._crashes += 1
            if self._crashes >= _CRASHES_IN_A_ROW:
                raise ProviderDown(f"The local model keeps crashing ({cause}). {WAYS_OUT}") from None
            raise Transient(f"The local model crashed ({cause}), and will be loaded again.") from None
        except BaseException:
            # An unread reply would otherwise be taken for the answer to the next call.
            self._unload()
            raise
        self._crashes = 0
        return reply

    def _load(self) -> _Worker:
        self._require_open()
        try:
            worker = _Worker()
            worker.load(self.path, self._context)
            self._worker = worker
            self._require_open()
            self._worker.receive()
        except (_Died, OSError) as cause:
            self._require_open()
            raise ProviderDown(
                f"llama.cpp could not load {self.path.resolve()} ({cause}). If the file is damaged, "
                f"delete it and fetch it again. {WAYS_OUT}"
            ) from None
        return self._worker

    def _unload(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _require_open(self) -> None:
        if self._closed:
            raise ProviderDown("The local model has been closed.") from None


def _overflow(reply: Json, max_tokens: int) -> tuple[int, int] | None:
    """Tokens needed and tokens held, if the prompt or the reply ran out of context."""
    if error := reply.get("error"):
        return (error["n_prompt_tokens"], error["n_ctx"]) if "n_ctx" in error else None
    usage = reply["usage"]
    if reply["choices"][0]["finish_reason"] == "length" and usage["completion_tokens"] < max_tokens:
        return usage["total_tokens"], usage["total_tokens"]
    return None


_engines: dict[Path, Engine] = {}
_engines_lock = threading.Lock()


def acquire(path: Path) -> Engine:
    with _engines_lock:
        engine = _engines.setdefault(path.resolve(), Engine(path))
        engine.seats += 1
        return engine


def release(engine: Engine) -> None:
    with _engines_lock:
        engine.seats -= 1
        if engine.seats:
            return
        del _engines[next(path for path, held in _engines.items() if held is engine)]
    engine.close()


@atexit.register
def _close_all() -> None:
    for engine in list(_engines.values()):
        engine.close()
