"""Keys come from the environment or `.env`."""

import io
import os
import re
from pathlib import Path

from incubator.config.typed import find_file, with_plain_typography
from incubator.errors import ConfigError
from incubator.intake.text import read_text
from incubator.schemas.section import may_be_a_key

MAX_ENV_BYTES = 256_000

_WINDOWS_SHELL = re.compile(r"(?m)^ *(?:set +|\$env:)(?=\w+ *=)", re.IGNORECASE)
_CAPITALS_EXPECTED = re.compile(r"incubator_\w+|\w+_(?:api_key|base_url)", re.IGNORECASE)

# What each folder's file has added, so that a process that lives on, such as a notebook, follows edits.
_added: dict[Path, dict[str, str]] = {}


def load_env(folder: Path | None = None) -> list[str]:
    """Adds the folder's `.env` to the environment, whose own values win. Returns the names so overruled."""
    folder = folder or Path.cwd()
    path = find_file(folder, ".env", r"\.env(\.txt)?")
    values = _read(path) if path else {}
    ours = {name for name, value in _added.get(folder, {}).items() if os.environ.get(name) == value}
    for name in ours - values.keys():
        os.environ.pop(name, None)
    added = {name: value for name, value in values.items() if name in ours or not os.environ.get(name)}
    os.environ.update(added)
    _added[folder] = added
    return [name for name, value in values.items() if os.environ.get(name) != value]


def _read(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = with_plain_typography(read_text(path, what=".env file", max_bytes=MAX_ENV_BYTES))
    bindings = list(parse_stream(io.StringIO(_WINDOWS_SHELL.sub("", text))))
    for binding in bindings:
        name = binding.key or ""
        if binding.error or "=" in name or (binding.value is None and _is_a_value(name)):
            # The line itself is not shown, as it may hold a key.
            raw = binding.original.string
            line = binding.original.line + raw[: len(raw) - len(raw.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: cannot be read. Write it as NAME=value.")
    # The example file's `NAME=` must not blank a key that was pasted above it.
    text = "".join(binding.original.string for binding in bindings if binding.value)
    values = {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
    in_capitals = {
        name.upper(): value for name, value in values.items() if _CAPITALS_EXPECTED.fullmatch(name)
    }
    return in_capitals | values


def _is_a_value(word: str) -> bool:
    """A name alone on its line sets nothing. A key alone on its line is a mistake."""
    return bool(word) and (not word.isidentifier() or may_be_a_key(word))
