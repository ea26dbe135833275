"""Undoes what editors, word processors and web pages do to a config file, its name included."""

import json
import os
import re
from pathlib import Path

from incubator.errors import ConfigError

_CURLY = "\u201c\u201d\u201e"
# An apostrophe may stand between single quotes, so those are matched to the last one.
CURLY_QUOTED = rf"(?:[{_CURLY}][^{_CURLY}\n]*[{_CURLY}\"]|[\u2018\u2019][^\u2018\n]*\u2019)"

_CURLY_VALUE = re.compile(rf"(?m)^( *(?:- +)?[\w-]+: +|[\w $:]+= *)({CURLY_QUOTED})(?=(?: +#.*)? *$)")
_BULLET = re.compile("(?m)^( *)[\u2013\u2014\u2022](?= )")
_INDENT = re.compile(r"(?m)^[^\S\n]+")
_FENCE = re.compile(r"(?m)^```\w* *$")
_SPACES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u3000": " ", "\u200b": None, "\t": " "})


def with_plain_typography(text: str) -> str:
    """The text with plain spaces, dashes and quotes, and no code fence. Lines keep their numbers."""
    text = _INDENT.sub(lambda found: found[0].replace("\t", "  "), text)
    text = _BULLET.sub(r"\1-", _FENCE.sub("", text.translate(_SPACES)))
    return _CURLY_VALUE.sub(lambda found: found[1] + json.dumps(found[2][1:-1], ensure_ascii=False), text)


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
