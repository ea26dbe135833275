"""Keeps Prefect from a `.env` that it could not read, or should not."""

import contextlib
import importlib
import os
import sys
import tempfile
from pathlib import Path

WORKING_DIRECTORY = "INCUBATOR_SERVED_FROM"


def import_prefect() -> None:
    """Prefect reads `.env` as UTF-8 on import and fails on others. `load_env` has read it already."""
    if "prefect" not in sys.modules:
        os.environ.setdefault("DO_NOT_TRACK", "1")
    try:
        Path(".env").read_text(encoding="utf-8")
    except UnicodeDecodeError:
        with tempfile.TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
            importlib.import_module("prefect.context")
        _hide_dotenv()
    except OSError:
        pass


def enter_working_directory() -> None:
    """A run under `incubator serve` starts in Prefect's home, and moves here once Prefect is loaded."""
    if folder := os.environ.get(WORKING_DIRECTORY):
        _hide_dotenv()
        os.chdir(folder)


def _hide_dotenv() -> None:
    vars(importlib.import_module("prefect.settings.sources"))["_read_dotenv_file"] = lambda *_: {}
