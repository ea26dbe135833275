"""The settings of a new run. Flags beat the file, and the file beats the defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from incubator.config import seats
from incubator.config.checks import check_new_run
from incubator.config.file import ConfigFile, find_config, read_config, with_named_files
from incubator.config.fund import with_the_funds_files
from incubator.config.inputs import (
    Rows,
    read_brief,
    read_companies,
    read_field_notes,
    read_ideas,
    read_scoring,
    read_thesis_text,
)
from incubator.config.options import Common, DevelopOptions, Judging, Options, Rivals, ScreenOptions, flag_of
from incubator.config.origin import developed, earlier_notes, inherit_run_options, read_origin, with_notes
from incubator.config.problems import validated
from incubator.config.roles import assign_roles, checked_advisor_roles, read_roles
from incubator.errors import ConfigError
from incubator.schemas.evidence import SearchConfig
from incubator.schemas.ideas import Detail, SourceRow
from incubator.schemas.kinds import WITH_FOUNDERS
from incubator.schemas.questions import Question
from incubator.schemas.settings import MAX_PROVIDERS, PipelineConfig, ProviderConfig, Settings
from incubator.store.reading import read_manifest, run_folders

RUNS_LOOKED_AT = 500


@dataclass(frozen=True)
class Setup:
    """All that is needed to open a run."""

    settings: Settings
    out: Path
    options: Common
    """With the files that the config names."""
    resume_dir: Path | None = None
    ideas: list[SourceRow] = field(default_factory=list)
    companies: Rows = field(default_factory=Rows)
    notes: list[Detail] = field(default_factory=list)
    """The field notes that this run was given."""
    question: Question | None = None
    notices: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    new_run_id: str = ""

    @property
    def folder(self) -> Path:
        return self.resume_dir or self.out / f"run_{self.new_run_id}"


def resolve_new(options: Common) -> Setup:
    if isinstance(options, DevelopOptions):
        return _developing(options)
    if isinstance(options, Options) and options.sectors and not options.sector_focus:
        out = Path(options.out).expanduser()
        options = replace(
            options, sector_focus=_next_sector(options.sectors, out, simulated=options.use_mock)
        )
    return _from_scratch(options)


def _developing(options: DevelopOptions) -> Setup:
    earlier, origin = read_origin(options)
    setup = _from_scratch(inherit_run_options(options, earlier))
    # Notes that are given again are no news.
    old = earlier_notes(earlier, origin)
    known = set(old)
    new = [passage for passage in setup.notes if passage not in known]
    origin, notes = with_notes(origin, old, new, setup.settings), old + new
    if left_out := origin.notes_left_out:
        setup.notices.append(
            f"{left_out:,} of the {len(notes):,} passages of notes do not fit a prompt. The run keeps them "
            "all, and shows those nearest the plan. Give a result that must be read as --feedback."
        )
    return replace(setup, settings=developed(setup.settings, earlier, origin), notes=notes)


def _from_scratch(options: Common) -> Setup:
    path = find_config(options.config)
    file = read_config(path)
    options = with_named_files(options, file, path)
    check_new_run(options)
    providers, notices = _seat(options, file)
    if isinstance(options, ScreenOptions):
        options, notes_on_files = with_the_funds_files(options, providers)
        notices += notes_on_files
    if options.mock_latency and providers[0].type != "simulated":
        raise ConfigError("--mock-latency is for a simulated run. Add --use-mock, or leave it out.")
    names = [provider.name for provider in providers]
    founding = options.kind in WITH_FOUNDERS
    if founding and len(names) < 2:
        raise ConfigError(
            f"{file.where('providers')}: list 2 to {MAX_PROVIDERS}, since nobody judges their own work. "
            "One model can hold several seats under different names."
        )

    roles = file.roles.model_dump(exclude_none=True)
    if providers is not file.providers and file.providers and not _all_seated(roles, names):
        notices.append(f"The roles in {path} name other providers, so every seat holds every role.")
        roles = {}
    preset = seats.LOCAL_PRESET if all(provider.type == "local" for provider in providers) else {}
    stated = file.pipeline.settings() | options.pipeline_values()
    if not founding:
        # A sector is the incubator's. A screen goes by the thesis and the criteria.
        stated.pop("sector_focus", None)

    pipeline = validated(PipelineConfig, {**preset, **stated}, flag_name)
    flagged = read_roles(options.roles_config) if isinstance(options, Judging) else {}
    assigned = assign_roles(
        names,
        roles | flagged,
        lambda role: f"--roles {role}" if role in flagged else file.where("roles", role),
        founding=founding,
    )
    if founding and pipeline.panel_size == 1:
        notices.append(
            "With panel_size 1, a lenient judge and a strong idea look alike, so the ranking cannot "
            "adjust for leniency. Use 2 or more if the order matters."
        )
    ideas, companies = read_ideas(options), read_companies(options)
    thesis, notes = read_thesis_text(options), read_field_notes(options)
    if notes and ideas.file:
        notices.append("The field notes are not used with --ideas, since no founder proposes an idea.")
    values = {
        "kind": options.kind,
        "providers": providers,
        "pipeline": pipeline,
        "roles": assigned,
        "advisor_roles": checked_advisor_roles(file),
        "budget_is_explicit": "budget" in stated,
        "mock_latency": options.mock_latency or 0,
        "thesis": thesis,
        "brief": read_brief(options),
        "notes_sha256": notes.sha256 if notes else "",
        "criteria": read_scoring(options, has_thesis=bool(thesis)),
        "search": _search(options, file, simulated=providers[0].type == "simulated"),
        "ideas_file": ideas.file,
        "companies_file": companies.file,
        "config_path": str(path.absolute()) if path else None,
        "config_values": file.values(),
    }
    settings = validated(Settings, values, flag_name)
    out = Path(options.out).expanduser().absolute()
    setup = Setup(settings, out, options, ideas=ideas.rows, companies=companies, notices=notices)
    return replace(setup, notes=notes.passages, notices=notices + notes.remarks) if notes else setup


def _next_sector(sectors: Sequence[str], out: Path, *, simulated: bool) -> str | None:
    """The one that has waited longest. By the date, a weekly run would always get the same of seven."""
    waiting = list(dict.fromkeys(filter(None, map(str.strip, sectors))))
    for folder in reversed(run_folders(out)[-RUNS_LOOKED_AT:]):
        if len(waiting) <= 1:
            break
        try:
            manifest = read_manifest(folder)
        except ConfigError:
            continue
        if manifest.simulated == simulated and manifest.settings.kind == "run":
            waiting = [sector for sector in waiting if sector != manifest.settings.pipeline.sector_focus]
    return waiting[0] if waiting else None


def flag_name(place: tuple[str | int, ...]) -> str:
    return flag_of(".".join(map(str, place)))


def _search(options: Common, file: ConfigFile, *, simulated: bool) -> SearchConfig | None:
    if not (isinstance(options, Rivals) and options.search):
        return None
    if simulated:
        return SearchConfig(type="simulated")
    if file.search and file.search.type == "simulated":
        raise ConfigError(
            f"{file.where('search')}: simulated evidence is only for --use-mock. Name a service."
        )
    if not file.search:
        raise ConfigError(
            "--search needs a service. Add `search: {type: tavily}` to pipeline.yaml, or exa or searxng."
        )
    return file.search


def _seat(options: Common, file: ConfigFile) -> tuple[list[ProviderConfig], list[str]]:
    if options.use_mock and options.local_model:
        raise ConfigError("--use-mock and --local-model each choose who is seated. Give only one of them.")
    if options.use_mock:
        return seats.simulated_seats(), []
    if options.local_model:
        return seats.local_seats(options.local_model), []
    if file.providers:
        return file.providers, []
    if keyed := seats.keyed_vendors():
        return seats.keyed_seats(keyed), [
            f"{vendor.name} has a key too, but the {seats.SEATS} seats are taken. List the providers in "
            "pipeline.yaml to seat it."
            for vendor in keyed[seats.SEATS :]
        ]
    variables = ", ".join(vendor.api_key_env or "" for vendor in seats.vendors())
    return seats.local_seats(None), [f"No key is set ({variables}), so an open model runs on this machine."]


def _all_seated(roles: Mapping[str, list[str]], names: list[str]) -> bool:
    seated = {name.lower() for name in names}
    return all(name.lower() in seated for holders in roles.values() for name in holders)
