"""What a screen takes from the workspace and from the last screen, where no flag or config names it."""

import glob
from dataclasses import replace
from pathlib import Path
from typing import Any

from incubator.config.options import COLUMNS, Common, PathLike, ScreenOptions, each_path, options_of
from incubator.money.prices import is_on_this_machine
from incubator.schemas.settings import ProviderConfig
from incubator.store.folder import read_choices
from incubator.store.reading import screens_in

TYPED = {"thesis": "fund/thesis.md", "criteria": "fund/criteria.yaml"}
"""Where the workspace keeps them, in the output folder."""
_FILES = (*TYPED, "companies")


def to_remember(options: Common) -> dict[str, Any]:
    """The columns go with the files, so that one which was withheld stays so."""
    assert isinstance(options, ScreenOptions)
    given = {
        one.name: getattr(options, one.name) for one in options_of(ScreenOptions) if one.panel == COLUMNS
    }
    given["paths"] = [str(_whole(path)) for path in each_path(options.paths)]
    typed = [_whole(options.out) / file for file in TYPED.values()]
    files = {name: _whole(path) for name in _FILES if (path := getattr(options, name))}
    return given | {name: str(path) for name, path in files.items() if path not in typed}


def with_the_funds_files(
    options: ScreenOptions, seats: list[ProviderConfig]
) -> tuple[ScreenOptions, list[str]]:
    """Also gives notes for the user."""
    out = _whole(options.out)
    found, notes = ({}, []) if options.paths else _last_read(out, seats)
    for name, file in TYPED.items():
        if (out / file).exists():
            found[name] = out / file
            if named := getattr(options, name):
                notes.append(f"{Path(named).name} is used, and not the {name} typed in the workspace.")
    return replace(options, **{name: found[name] for name in found if not getattr(options, name)}), notes


def _last_read(out: Path, seats: list[ProviderConfig]) -> tuple[dict[str, Any], list[str]]:
    simulated = seats[0].type == "simulated"
    for folder, manifest in screens_in(out):
        if manifest.simulated != simulated:
            continue
        given = read_choices(folder).get("given", {})
        if _stay_here(manifest.settings.providers) and not _stay_here(seats):
            return {}, ["The last screen stayed on this machine, so its files are not sent to a vendor."]
        given = {name: given[name] for name in given if not (name in TYPED and (out / TYPED[name]).exists())}
        named = [*given.get("paths", []), *filter(None, map(given.get, _FILES))]
        gone = [path for path in named if not glob.glob(path.replace("[", "[[]"))]  # noqa: PTH207
        given["paths"] = [path for path in given.get("paths", []) if path not in gone]
        notes = [f"{Path(path).name}, which the last screen read, is gone." for path in gone]
        if names := ", ".join(Path(path).name for path in named if path not in gone):
            notes.append(f"As in the last screen: {names}.")
        return {name: value for name, value in given.items() if value not in gone}, notes
    return {}, []


def _stay_here(seats: list[ProviderConfig]) -> bool:
    return all(seat.type == "local" or is_on_this_machine(seat) for seat in seats)


def _whole(path: PathLike) -> Path:
    return Path(path).expanduser().absolute()
