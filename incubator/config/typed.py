"""Undoes what editors, word processors and web pages do to a config file, its name included."""

import os
import re
from pathlib import Path

from incubator.errors import ConfigError

_CURLY = "\u201c\u201d\u201e"
# An apostrophe may stand between single quotes, so those are matched to the last one.
CURLY_QUOTED = rf"(?:[{_CURLY}][^{_CURLY}\n]*[{_CURLY}\"]|[\u2018\u2019][^\u2018\n]*\u2019)"

_FENCE = re.compile(r"```\w*")
_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": None, "\t": " "})


def retyped_lines(text: str) -> list[str]:
    """With plain spaces and no code fence. Line numbers stay as they were."""
    lines = []
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        line = (line[:indent].replace("\t", "  ") + line[indent:]).translate(_SPACES).rstrip()
        lines.append("" if _FENCE.fullmatch(line) else line)
    return lines


def find_file(folder: Path, name: str, spellings: str) -> Path | None:
    """The file `name`, or else the one that matches `spellings` in any letter case."""
    # A broken link counts, so that it is reported and not passed over. A folder called .env is a virtualenv.
    if os.path.lexists(folder / name) and not (folder / name).is_dir():
        return folder / name
    try:
        alike = [path for path in folder.iterdir() if re.fullmatch(spellings, path.name, re.IGNORECASE)]
    except OSError:
        return None
    found = sorted(path for path in alike if not path.is_dir())
    if len(found) > 1:
        raise ConfigError(f"Both {found[0]} and {found[1]} are here. Rename the one you mean to {name}.")
    return found[0] if found else None
