"""Keeps Prefect from a `.env` that it could not read, or should not."""

import contextlib
import importlib
import io
import os
import sys
import tempfile
from pathlib import Path

WORKING_DIRECTORY = "INCUBATOR_SERVED_FROM"


def import_prefect() -> None:
    """Prefect reads `.env` as UTF-8 on import and fails on others. `load_env` has read it already."""
    if "prefect" not in sys.modules:
        os.environ.setdefault("DO_NOT_TRACK", "1")
    if not _is_plain(Path(".env")):
        with tempfile.TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
            importlib.import_module("prefect.context")
        _hide_dotenv()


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


def enter_working_directory() -> None:
    """A run under `incubator serve` starts in Prefect's home, and moves here once Prefect is loaded."""
    if folder := os.environ.get(WORKING_DIRECTORY):
        _hide_dotenv()
        os.chdir(folder)


def _hide_dotenv() -> None:
    vars(importlib.import_module("prefect.settings.sources"))["_read_dotenv_file"] = lambda *_: {}
