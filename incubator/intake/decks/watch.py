"""Has a child process read a deck, and ends it if it takes too long or too much memory."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import psutil

from incubator.child import Child
from incubator.intake.decks import limits
from incubator.intake.decks.limits import Unreadable

_FIX = "Export it again as PDF, or ask for a lighter copy."


def in_child(data: bytes, *job: object) -> Iterator[dict[str, Any]]:
    """What the child writes of each page. `child.main` says what a job is."""
    with Child() as child:
        deck, output = child.folder / "deck", child.folder / "pages"
        deck.write_bytes(data)
        output.touch()
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        child.start("incubator.intake.decks.child", deck, output, *job, env=env)
        with output.open("rb") as file:
            for line in _watch(child, file):
                if "unreadable" in (written := json.loads(line)):
                    raise Unreadable(written["unreadable"])
                yield written
        if child.process.returncode:
            raise Unreadable(f"{limits.DAMAGED} ({child.last_words()})")


def _watch(child: Child, output: BinaryIO) -> Iterator[bytes]:
    """The lines that the child writes, until it ends."""
    deadline = time.monotonic() + limits.MAX_DECK_SECONDS
    unfinished, seconds, page_began, running = b"", 0.0, 0.0, True
    while running:
        time.sleep(0.05)
        running = child.is_running
        *lines, unfinished = (unfinished + output.read()).split(b"\n")
        yield from lines
        with suppress(psutil.Error):
            family = child.family()
            seconds = max((sum(process.cpu_times()[:2]) for process in family), default=seconds)
            if sum(process.memory_info().rss for process in family) > limits.MAX_MEMORY_BYTES:
                limit = limits.MAX_MEMORY_BYTES / 10**9
                raise Unreadable(f"needs more than the limit of {limit:g} GB of memory. {_FIX}")
        page_began = seconds if lines else page_began
        if seconds - page_began > limits.MAX_PAGE_SECONDS:
            raise Unreadable(f"has a page that takes over {limits.MAX_PAGE_SECONDS} s to read. {_FIX}")
        if time.monotonic() > deadline:
            raise Unreadable(f"takes over {limits.MAX_DECK_SECONDS // 60} minutes to read. {_FIX}")
