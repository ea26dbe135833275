"""Files that appear whole or not at all."""

import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

# On Windows, a virus scanner, the indexer or OneDrive may hold a file for a moment. These add up to 5 s.
WAITS_FOR_A_LOCK = (0.01, 0.04, 0.1, 0.35, 0.5, 1, 1, 2)


def make_private(folder: Path) -> None:
    """A new folder is for its owner alone. One that is there keeps its permissions, so it can be shared."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_whole(path: Path, content: str | bytes, *, mode: int = 0o666) -> None:
    """Replace `path` in one step. If the disk is full, the old file stays as it was."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def move(source: Path, target: Path) -> None:
    _once_unlocked(lambda: source.replace(target))


def remove(path: Path) -> None:
    _once_unlocked(lambda: path.unlink(missing_ok=True))


def _once_unlocked(change: Callable[[], object]) -> None:
    for seconds in WAITS_FOR_A_LOCK:
        with suppress(PermissionError):
            change()
            return
        time.sleep(seconds)
    change()
