"""Keys come from the environment or `.env`."""

import io
import os
from pathlib import Path

from incubator.errors import ConfigError
from incubator.intake.text import read_text

MAX_ENV_BYTES = 256_000


def load_env(folder: Path | None = None) -> None:
    """Adds the folder's `.env` to the environment. A variable that already has a value wins."""
    path = (folder or Path.cwd()) / ".env"
    if not path.is_file():
        return
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = read_text(path, what=".env file", max_bytes=MAX_ENV_BYTES)
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and "\0" in f"{binding.key}{binding.value}"):
            # The line itself is not shown, as it may hold a key.
            raw = binding.original.string
            line = binding.original.line + raw[: len(raw) - len(raw.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: cannot be read. Write it as NAME=value.")
    for name, value in dotenv_values(stream=io.StringIO(text)).items():
        if value and not os.environ.get(name):
            os.environ[name] = value
