"""Where the incubator keeps what belongs to no single run."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("INCUBATOR_HOME") or "~/.incubator").expanduser().absolute()
