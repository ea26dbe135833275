"""Imports Prefect in a folder whose `.env` it could not read."""

import contextlib
import importlib
import os
import sys
import tempfile
from pathlib import Path


def import_prefect() -> None:
    """Prefect reads `.env` as UTF-8 on import and fails on others. `load_env` has read it already."""
    if "prefect" not in sys.modules:
        os.environ.setdefault("DO_NOT_TRACK", "1")
    try:
        Path(".env").read_text(encoding="utf-8")
    except UnicodeDecodeError:
        with tempfile.TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
            sources = importlib.import_module("prefect.settings.sources")
            importlib.import_module("prefect.context")
        vars(sources)["_read_dotenv_file"] = lambda *_: {}
    except OSError:
        pass
