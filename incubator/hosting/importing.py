"""Imports Prefect, which as it loads reads `.env` and sets up logging for the whole process."""

import contextlib
import importlib
import io
import logging
import os
import signal
import sys
import tempfile
from functools import cache
from pathlib import Path

from incubator.child import when_stopped

WORKING_DIRECTORY = "INCUBATOR_SERVED_FROM"


def import_prefect() -> None:
    """A program that has set up its own logging keeps it."""
    if "prefect.main" in sys.modules:
        return
    os.environ.setdefault("DO_NOT_TRACK", "1")
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    for handler in handlers:
        if isinstance(handler, logging.FileHandler):
            # Prefect closes every handler, and one that overwrites its file would stay closed.
            handler.mode = "a"
    with contextlib.ExitStack() as stack:
        if not _is_plain(Path(".env")):
            # Prefect fails on a `.env` that is not UTF-8. We have read that file already.
            stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        importlib.import_module("prefect.main")
    if handlers:
        root.handlers[:] = handlers
        root.setLevel(level)


def _is_plain(path: Path) -> bool:
    """A line that only `load_env` understands would make Prefect warn hundreds of times."""
    try:
        text = path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        return False
    except OSError:
        return True
    from dotenv.parser import parse_stream

    return not any(binding.error for binding in parse_stream(io.StringIO(text)))


@cache
def enter_working_directory() -> None:
    """A run under `incubator serve` moves here from Prefect's home, and from now on stops when that does."""
    if folder := os.environ.get(WORKING_DIRECTORY):
        os.chdir(folder)
        when_stopped(_terminate)


def _terminate() -> None:
    if sys.platform == "win32":
        # There, `os.kill` would run no handler.
        signal.raise_signal(signal.SIGTERM)
    else:
        os.kill(os.getpid(), signal.SIGTERM)
