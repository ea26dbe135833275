"""The settings of a resumed run: the stored ones, with the changes that leave finished work as it is."""

import os
from pathlib import Path
from typing import Any

from incubator.config.document import snake_case
from incubator.config.file import ConfigFile, find_config, read_config
from incubator.config.inputs import (
    Rows,
    has_changed,
    read_brief,
    read_companies,
    read_field_notes,
    read_ideas,
    read_scoring,
    read_thesis_text,
    reread_companies,
)
from incubator.config.options import Common, DevelopOptions, Judging, Rivals, Scoring
from incubator.config.origin import differs
from incubator.config.problems import validated
from incubator.config.resolve import Setup, flag_name
from incubator.config.roles import read_roles
from incubator.errors import ConfigError
from incubator.schemas.ideas import Detail, SourceRow
from incubator.schemas.run import Manifest
from incubator.schemas.settings import PipelineConfig, ProviderConfig, Settings
from incubator.store import layout
from incubator.store.reading import read_inputs, read_manifest, run_folder

_FREE_PIPELINE_KEYS = {
    "budget",
    "monthly_budget",
    "concurrency",
    "retry_max",
    "patience",
    "call_timeout",
    "notify_block",
    "shared_limits",
}
_FIXED_PROVIDER_KEYS = ("type", "model", "persona")


def resolve_resume(folder: Path, options: Common) -> Setup:
    """Only what was edited in the config file since the last start counts, so the first flags still hold."""
    folder = run_folder(folder)
    manifest = read_manifest(folder)
    stored = manifest.settings
    path = _config_path(options, stored)
    file = read_config(path)

    values = file.values() if path else stored.config_values
    edited = {key: value for key, value in values.items() if stored.config_values.get(key) != value}
    flags = validated(PipelineConfig, options.pipeline_values(), flag_name).model_dump(exclude_unset=True)
    flagged = {f"pipeline.{key}": value for key, value in flags.items()}
    if isinstance(options, Judging):
        flagged |= {f"roles.{role}": names for role, names in read_roles(options.roles_config).items()}

    providers, reseated = _providers(manifest, file)
    in_file = _fixed_changes(stored, {k: v for k, v in edited.items() if k not in flagged}) + reseated
    ideas = read_ideas(options)
    refused = _fixed_changes(stored, flagged) + _input_changes(stored, options, ideas)
    if refused := refused + (in_file if options.config else []):
        raise ConfigError(
            f"Cannot resume with another {', '.join(refused)}: that would alter finished work. "
            "Leave it as it was, or start a new run."
        )

    free = {k.removeprefix("pipeline."): v for k, v in (edited | flagged).items() if _is_free(k)}
    changes = {
        "providers": providers,
        # Like a provider's key and address, the search service follows the file.
        "search": stored.search if stored.simulated or not stored.search else file.search or stored.search,
        "pipeline": validated(PipelineConfig, dict(stored.pipeline) | free, flag_name),
        "budget_is_explicit": stored.budget_is_explicit or "budget" in free,
        "mock_latency": stored.mock_latency if options.mock_latency is None else options.mock_latency,
        "config_path": str(path.absolute()) if path else stored.config_path,
        # An edit that was not taken is still an edit the next time.
        "config_values": stored.config_values | {k: v for k, v in edited.items() if _is_free(k)},
    }
    notices = [f"{path} has another {', '.join(in_file)} now; this run keeps its own."] if in_file else []
    if taken := [key.removeprefix("pipeline.") for key in edited if _is_free(key) and key not in flagged]:
        notices.append(f"Taking {', '.join(taken)} from {path}.")
    if stored.config_path and not path and manifest.status != "complete":
        notices.append(f"{stored.config_path} is gone. To change a setting, name a file with --config.")
    companies = Rows() if manifest.status == "complete" else _companies(stored, options)
    for then, now, sequel in (
        (stored.ideas_file, ideas, "The run keeps the rows it began with."),
        (stored.companies_file, companies, "The rest of the run uses it as it reads now."),
    ):
        if then and now.file and has_changed(then, now) == "perhaps":
            notices.append(f"{now.file.path} was edited, or this version reads it differently. {sequel}")
    return Setup(
        settings=validated(Settings, dict(stored) | changes, flag_name),
        out=folder.parent,
        options=options,
        resume_dir=folder,
        ideas=read_inputs(folder / layout.SOURCE_ROWS, SourceRow) if stored.ideas_file else [],
        companies=companies,
        notes=read_inputs(folder / layout.NOTES, Detail) if stored.notes_sha256 else [],
        notices=notices,
    )


def _is_free(key: str) -> bool:
    return key.removeprefix("pipeline.") in _FREE_PIPELINE_KEYS


def _config_path(options: Common, stored: Settings) -> Path | None:
    if options.config or not stored.config_path:
        return find_config(options.config)
    return Path(stored.config_path) if Path(stored.config_path).exists() else None


def _fixed_changes(stored: Settings, asked: dict[str, Any]) -> list[str]:
    current = {f"pipeline.{key}": value for key, value in stored.pipeline}
    current |= {f"roles.{key}": value for key, value in stored.roles}
    current["advisor_roles"] = stored.advisor_roles
    changed = (key for key, value in asked.items() if _plain(current[key]) != _plain(value))
    return [key.removeprefix("pipeline.") for key in changed if not _is_free(key)]


def _plain(value: object) -> object:
    """Lists of names are read in any letter case."""
    return list(map(snake_case, value)) if isinstance(value, list) else value


def _providers(manifest: Manifest, file: ConfigFile) -> tuple[list[ProviderConfig], list[str]]:
    """Keys, addresses, caps and prices follow the file. Who is seated does not."""
    stored = manifest.settings
    all_local = all(seat.type == "local" for seat in stored.providers)
    replaced_by_flag = all_local and not any(seat.type == "local" for seat in file.providers)
    if not file.providers or stored.simulated or replaced_by_flag:
        return stored.providers, []
    listed = {provider.name: provider for provider in file.providers}
    refused = [] if listed.keys() == {seat.name for seat in stored.providers} else ["list of providers"]
    providers = []
    for seat in stored.providers:
        new = listed.get(seat.name, seat)
        if seat.type == new.type == "local":
            # The stored name is the model that was really loaded, which "auto" or a short name stood for.
            new = new.model_copy(update={"model": seat.model})
        changed = [key for key in _FIXED_PROVIDER_KEYS if getattr(new, key) != getattr(seat, key)]
        if new.type != "simulated" and _never_answered(manifest, seat.name):
            changed = []
        refused += [f"{key} for {seat.name}" for key in changed]
        providers.append(seat if changed else new)
    return providers, refused


def _never_answered(manifest: Manifest, provider: str) -> bool:
    """Such a seat has no work to alter, so a withdrawn or mistyped model can be replaced."""
    ran_its_course = manifest.status in ("partial", "failed") and not manifest.stop_reason
    return ran_its_course and provider in manifest.providers and not manifest.providers[provider].calls


def _input_changes(stored: Settings, options: Common, ideas: Rows) -> list[str]:
    loaded = [seat.model for seat in stored.providers if seat.type == "local"]
    changed = {
        "use_mock": options.use_mock and not stored.simulated,
        "local_model": options.local_model and not any(_stands_for(options.local_model, m) for m in loaded),
        "thesis": read_thesis_text(options) not in ("", stored.thesis),
        "brief": read_brief(options) not in ("", stored.brief),
        "set of notes": (notes := read_field_notes(options)) and notes.sha256 != stored.notes_sha256,
        "feedback or --set": isinstance(options, DevelopOptions) and differs(options, stored.origin),
        "criteria": isinstance(options, Scoring)
        and options.criteria
        and read_scoring(options, has_thesis=bool(stored.thesis)) != stored.criteria,
        "search": isinstance(options, Rivals) and options.search and not stored.search,
        "ideas file": ideas.file
        and (not stored.ideas_file or has_changed(stored.ideas_file, ideas) == "yes"),
        "companies file": isinstance(options, Rivals) and options.companies and not stored.companies_file,
    }
    return [name for name, differs in changed.items() if differs]


def _stands_for(named: str, loaded: str) -> bool:
    """The run stores the file that was really loaded, in place of "auto", a repository or a relative path."""
    as_path = os.path.abspath(os.path.expanduser(named))  # noqa: PTH100, PTH111 - these never raise
    repository = named.partition(":")[0]
    return named in ("auto", loaded) or as_path == loaded or loaded.startswith(f"{repository}/")


def _companies(stored: Settings, options: Common) -> Rows:
    if not stored.companies_file:
        return Rows()
    named = read_companies(options)
    read = named if named.file else reread_companies(stored.companies_file)
    if read.file and has_changed(stored.companies_file, read) == "yes":
        raise ConfigError(
            f"Cannot resume with another companies file: {read.file.path} has changed since the run began. "
            "Name a copy of the old one with --companies, or start a new run."
        )
    return read
