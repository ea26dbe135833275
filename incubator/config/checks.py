"""Refuses options that no settings could be made from, before any file is opened."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from incubator.config.options import (
    COLUMN_OPTIONS,
    Common,
    Options,
    PathLike,
    Paths,
    each_path,
    flag_of,
    options_of,
)
from incubator.errors import ConfigError

T = TypeVar("T", bound=Common)

# Options that mean nothing without a file, and that file's option.
_COLUMNS = {
    **dict.fromkeys(COLUMN_OPTIONS, "ideas"),
    "companies_description_column": "companies",
    "companies_name_column": "companies",
}
_RUN_ID = re.compile(r"(run_)?[0-9a-f]{8}-[\w-]{1,40}")
# Python hands over a byte that is not text as half a surrogate pair.
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def check_options(options: Common) -> None:
    for option in options_of(options):
        value = getattr(options, option.name)
        if value is None and option.name != "out":
            continue
        if option.type is bool and value not in (True, False):
            raise ConfigError(f"{option.name}: must be True or False.")
        # An optional file that is "" is not given.
        if option.type == PathLike or (option.type == PathLike | None and value != ""):
            checked_path(option.flag, value)
        if option.type == Paths | None:
            for path in each_path(value):
                checked_path(option.name, path)
        if option.type == str | None:
            check_text(option.flag, value)
        if option.type == Sequence[str] | None:
            if not isinstance(value, list | tuple):
                raise ConfigError(f"{option.name}: must be a list.")
            for text in value:
                check_text(option.flag, text)


def with_runs_found(options: T) -> T:
    """A run may be named by its folder, or in `out` by its folder's name, its id or its flow run's id."""
    from incubator.store.folder import folder_of_flow_run

    out, found = Path(options.out).expanduser(), dict[str, Any]()
    for option in options_of(options):
        named = str(getattr(options, option.name) or "").strip() if option.value == "RUN_DIR" else ""
        if _RUN_ID.fullmatch(named) and not Path(named).exists():
            folder = out / f"run_{named.removeprefix('run_')}"
            found[option.name] = folder if folder.exists() else folder_of_flow_run(out, named)
            if not found[option.name]:
                raise ConfigError(f"{out.absolute()} has no run {named}. Give the run's folder.")
    return replace(options, **found)


def check_text(flag: str, text: object) -> None:
    if not isinstance(text, str):
        raise ConfigError(f"{flag}: must be text.")
    if _NOT_TEXT.search(text):
        raise ConfigError(f"{flag}: holds bytes that are not text. Type it again in a UTF-8 terminal.")


def checked_path(flag: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise ConfigError(f"{flag}: must be a path.")
    if not os.fspath(path).strip():
        raise ConfigError(f"{flag}: a path is empty. Name a file or a folder, or leave it out.")
    try:
        whole = Path(path).expanduser().absolute()
    except (RuntimeError, ValueError):
        raise ConfigError(f"{flag}: starts with ~ and a user that is unknown. Give the whole path.") from None
    # Paths are stored in run.json, which is UTF-8.
    if _NOT_TEXT.search(str(whole)):
        raise ConfigError(f"{flag}: the path holds bytes that are not text. Rename the file or its folder.")
    return whole


def check_new_run(options: Common) -> None:
    if isinstance(options, Options) and options.finalists == 0:
        raise ConfigError("--finalists: must be at least 1. To rank without plans, use `incubator screen`.")
    for name, file in {"finalists": "ideas", **_COLUMNS}.items():
        if getattr(options, name, None) not in (None, "", [], ()) and not getattr(options, file, True):
            raise ConfigError(f"{flag_of(name)} needs a file. Add --{file} FILE, or leave it out.")
    out = Path(options.out).expanduser().absolute()
    nearest = next(folder for folder in (out, *out.parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        raise ConfigError(f"--out: {nearest} is not a folder. Name a folder, which need not exist yet.")
