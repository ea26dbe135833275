"""`pipeline.yaml`."""

import os
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, StringConstraints, field_validator

from incubator.config.checks import checked_path
from incubator.config.document import Document, Place, read_document, shown
from incubator.config.options import Common, PathLike
from incubator.config.problems import dotted, validated
from incubator.config.typed import find_file
from incubator.errors import ConfigError
from incubator.schemas.evidence import SearchConfig
from incubator.schemas.section import Section
from incubator.schemas.settings import MAX_PROVIDERS, PipelineConfig, ProviderConfig

T = TypeVar("T", bound=Common)

CONFIG_VERSION = 1
DEFAULT_NAME = "pipeline.yaml"


def _as_list(value: object) -> object:
    return [name for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _one_or_more(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _without_blanks(paths: list[str]) -> list[str]:
    """A blank one would stand for the whole folder."""
    return [path for path in paths if path.strip()]


PathList = Annotated[list[str], BeforeValidator(_one_or_more), AfterValidator(_without_blanks)]
Name = Annotated[str, StringConstraints(pattern=r"^[^<>\r\n]{1,80}$")]
Names = Annotated[list[Name], Field(min_length=1, max_length=MAX_PROVIDERS), BeforeValidator(_as_list)]


class RolesSection(Section):
    founders: Names | None = None
    advisors: Names | None = None
    investors: Names | None = None


class Files(Section):
    """Relative to the config file, and read afresh for each run."""

    thesis: str | None = None
    companies: str | None = None
    criteria: str | None = None
    brief: str | None = None
    deals: PathList = []
    notes: PathList = []


class PipelineSection(PipelineConfig, Files):
    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude=set(Files.model_fields))


class ConfigFile(Section):
    version: int = CONFIG_VERSION
    providers: list[ProviderConfig] = []
    pipeline: PipelineSection = PipelineSection()
    roles: RolesSection = RolesSection()
    advisor_roles: Names | None = None
    search: SearchConfig | None = None
    _document: Document | None = PrivateAttr(default=None)

    @field_validator("providers")
    @classmethod
    def _can_be_seated(cls, providers: list[ProviderConfig]) -> list[ProviderConfig]:
        if not 1 <= len(providers) <= MAX_PROVIDERS:
            raise ValueError(f"list 1 to {MAX_PROVIDERS}, or leave the section out")
        name, seats = Counter(provider.name.lower() for provider in providers).most_common(1)[0]
        if seats > 1:
            raise ValueError(
                f"{shown(name)} names {seats} providers (letter case aside). Give each its own name"
            )
        if len({provider.type == "simulated" for provider in providers}) > 1:
            raise ValueError("simulated and real providers cannot share a run. Use --use-mock for a trial")
        return providers

    def where(self, *place: str) -> str:
        return _place_in(self._document, place) if self._document else dotted(place)

    def values(self) -> dict[str, Any]:
        """What the file itself sets, apart from the providers, under dotted names."""
        stated = self.model_dump(exclude_unset=True) | {"pipeline": self.pipeline.settings()}
        flat = {f"{part}.{k}": v for part in ("pipeline", "roles") for k, v in stated.get(part, {}).items()}
        return flat | ({"advisor_roles": self.advisor_roles} if self.advisor_roles else {})


def find_config(named: PathLike | None) -> Path | None:
    if named:
        checked_path("--config", named)
        return Path(named).expanduser()
    return find_file(Path(), DEFAULT_NAME, r"pipeline\.ya?ml(\.txt)?")


def read_config(path: Path | None) -> ConfigFile:
    if path is None:
        return ConfigFile()
    document = read_document(path)
    data = document.data or {}
    if isinstance(data, dict) and data.get("version") not in (None, str(CONFIG_VERSION)):
        raise ConfigError(
            f"{document.where(('version',))}: this incubator reads config version {CONFIG_VERSION}. "
            "Upgrade incubator, or correct the version."
        )
    file = validated(ConfigFile, data, partial(_place_in, document))
    file._document = document
    return file


def with_named_files(options: T, file: ConfigFile, path: Path | None) -> T:
    """A flag beats the file."""
    if path is None:
        return options

    def beside(name: str) -> Path:
        return path.parent / os.path.expanduser(name)  # noqa: PTH111 - it never raises

    stated = file.pipeline.model_dump(include=set(Files.model_fields))
    named: dict[str, Any] = {"paths": list(map(beside, stated.pop("deals")))}
    named["notes"] = list(map(beside, stated.pop("notes")))
    named |= {name: beside(given) for name, given in stated.items() if given}
    return replace(options, **{k: v for k, v in named.items() if not getattr(options, k, True)})


def _place_in(document: Document, place: Place) -> str:
    return f"{document.where(place)}: {dotted(place) or 'the file'}"
