"""Has a child process read a deck, and ends it if it takes too long or too much memory."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from incubator.intake.decks import limits
from incubator.intake.decks.limits import Unreadable
from incubator.intake.decks.page import Page

Progress = Callable[[int, int], None]
"""Is told the pages read so far, and how many there are."""

# Not multiprocessing, which would run the caller's script again.
_CHILD = (sys.executable, "-P", "-m", "incubator.intake.decks.child")
_FIX = "Export it again as PDF, or ask for a lighter copy."


def read_in_child(data: bytes, ocr: bool, progress: Progress) -> list[Page]:
    with TemporaryDirectory(prefix="incubator-deck-") as folder:
        deck, output, errors = (Path(folder, name) for name in ("deck", "pages", "errors"))
        deck.write_bytes(data)
        output.touch()
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        command = [*_CHILD, str(deck), str(output), str(ocr)]
        pages = []
        with (
            errors.open("wb") as log,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=env) as child,
        ):
            try:
                for line in _watch(child, output):
                    if "unreadable" in (written := json.loads(line)):
                        raise Unreadable(written["unreadable"])
                    pages.append(page := Page.model_validate(written))
                    progress(page.number, page.of)
            finally:
                child.kill()
        if child.returncode:
            said = errors.read_text("utf-8", "replace").strip().rpartition("\n")[2][:200]
            raise Unreadable(f"{limits.DAMAGED} ({said or f'exit code {child.returncode}'})")
        return pages


def _watch(child: subprocess.Popen[bytes], output: Path) -> Iterator[bytes]:
    """The lines that the child writes, until it ends."""
    process, deadline = psutil.Process(child.pid), time.monotonic() + limits.MAX_DECK_SECONDS
    unfinished, seconds, page_began, running = b"", 0.0, 0.0, True
    with output.open("rb") as file:
        while running:
            time.sleep(0.02)
            running = child.poll() is None
            *lines, unfinished = (unfinished + file.read()).split(b"\n")
            yield from lines
            with suppress(psutil.Error):
                # On Windows a virtual environment's Python starts the real one as its own child.
                reader = (process.children() if os.name == "nt" else []) or [process]
                seconds = sum(reader[0].cpu_times()[:2])
                if reader[0].memory_info().rss > limits.MAX_MEMORY_BYTES:
                    limit = limits.MAX_MEMORY_BYTES / 10**9
                    raise Unreadable(f"needs more than the limit of {limit:g} GB of memory. {_FIX}")
            page_began = seconds if lines else page_began
            if seconds - page_began > limits.MAX_PAGE_SECONDS:
                raise Unreadable(f"has a page that takes over {limits.MAX_PAGE_SECONDS} s to read. {_FIX}")
            if time.monotonic() > deadline:
                raise Unreadable(f"takes over {limits.MAX_DECK_SECONDS // 60} minutes to read. {_FIX}")
