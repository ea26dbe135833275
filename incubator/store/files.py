"""Files that appear whole or not at all."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

# On Windows, a virus scanner, the indexer or OneDrive may hold a file for a moment. These add up to 5 s.
WAITS_FOR_A_LOCK = (0.01, 0.04, 0.1, 0.35, 0.5, 1, 1, 2)


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. If the disk is full, the old file stays as it was."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replace(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def replace(source: Path, target: Path) -> None:
    """`Path.replace` that outwaits a brief lock."""
    for seconds in WAITS_FOR_A_LOCK:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)
