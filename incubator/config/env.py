"""Keys come from the environment or `.env`."""

import io
import os
import re
from pathlib import Path

from incubator.config.typed import CURLY_QUOTED, find_file, retyped_lines
from incubator.errors import ConfigError
from incubator.intake.text import read_text
from incubator.schemas.settings import may_be_a_key

MAX_ENV_BYTES = 256_000

_WINDOWS_SHELL = re.compile(r"^\s*(?:set\s+|\$env:)(?=\w+\s*=)", re.IGNORECASE)
_CURLY_VALUE = re.compile(rf"([^=#]*=\s*)({CURLY_QUOTED})(\s+#.*)?")
_CAPITALS_EXPECTED = re.compile(r"incubator_\w+|\w+_(?:api_key|base_url)", re.IGNORECASE)


def load_env(folder: Path | None = None) -> None:
    """Adds the folder's `.env` to the environment. A variable that already has a value wins."""
    path = find_file(folder or Path.cwd(), ".env", r"\.env(\.txt)?")
    if path is None:
        return
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    lines = retyped_lines(read_text(path, what=".env file", max_bytes=MAX_ENV_BYTES))
    text = "\n".join(map(_as_assignment, lines))
    for binding in parse_stream(io.StringIO(text)):
        name = binding.key or ""
        if binding.error or "=" in name or (binding.value is None and _is_a_value(name)):
            # The line itself is not shown, as it may hold a key.
            raw = binding.original.string
            line = binding.original.line + raw[: len(raw) - len(raw.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: cannot be read. Write it as NAME=value.")
    values = {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
    in_capitals = {
        name.upper(): value for name, value in values.items() if _CAPITALS_EXPECTED.fullmatch(name)
    }
    for name, value in (in_capitals | values).items():
        if not os.environ.get(name):
            os.environ[name] = value


def _as_assignment(line: str) -> str:
    line = _WINDOWS_SHELL.sub("", line)
    if curly := _CURLY_VALUE.fullmatch(line):
        return "{}'{}'".format(curly[1], re.sub(r"['\\]", r"\\\g<0>", curly[2][1:-1]))
    return line


def _is_a_value(word: str) -> bool:
    """A name alone on its line sets nothing. A key alone on its line is a mistake."""
    return bool(word) and (not word.isidentifier() or may_be_a_key(word))
