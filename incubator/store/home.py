"""Where the incubator keeps what belongs to no single run."""

import os
from contextlib import suppress
from pathlib import Path

from incubator.store.files import make_private

# They hold decks' text, and the memos and the login of `incubator serve`.
_CONFIDENTIAL = ("decks", "prefect")


def home() -> Path:
    """INCUBATOR_HOME, made here so that it is private. Whoever writes there reports a failure."""
    path = Path(os.environ.get("INCUBATOR_HOME") or "~/.incubator").expanduser().absolute()
    for name in _CONFIDENTIAL:
        with suppress(OSError):
            make_private(path)
            make_private(path / name)
            if (path / name).stat().st_mode & 0o077:
                (path / name).chmod(0o700)
    return path
