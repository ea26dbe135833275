"""The settings of a new run. Flags beat the file, and the file beats the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from incubator.config import seats
from incubator.config.checks import check_new_run, flag_of
from incubator.config.file import ConfigFile, find_config, read_config, with_named_files
from incubator.config.inputs import read_companies, read_ideas, read_thesis_text
from incubator.config.options import Options
from incubator.config.problems import validated
from incubator.config.roles import assign_roles, checked_advisor_roles, read_roles
from incubator.errors import ConfigError
from incubator.schemas.ideas import SourceRow
from incubator.schemas.settings import PipelineConfig, ProviderConfig, Settings


@dataclass(frozen=True)
class Setup:
    """All that is needed to open a run."""

    settings: Settings
    out: Path
    resume_dir: Path | None = None
    ideas: list[SourceRow] = field(default_factory=list)
    companies: list[SourceRow] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def resolve_new(options: Options) -> Setup:
    path = find_config(options.config)
    file = read_config(path)
    options = with_named_files(options, file, path)
    check_new_run(options)
    providers, notices = _seat(options, file)
    if options.mock_latency and providers[0].type != "simulated":
        raise ConfigError("--mock-latency is for a simulated run. Add --use-mock, or leave it out.")
    names = [provider.name for provider in providers]

    roles = file.roles.model_dump(exclude_none=True)
    if providers is not file.providers and file.providers and not _all_seated(roles, names):
        notices.append(f"The roles in {path} name other providers, so every seat holds every role.")
        roles = {}
    preset = seats.LOCAL_PRESET if all(provider.type == "local" for provider in providers) else {}
    stated = file.pipeline.settings() | options.pipeline_values()

    pipeline = validated(PipelineConfig, {**preset, **stated}, flag_name)
    flagged = read_roles(options.roles_config)
    assigned = assign_roles(
        names,
        roles | flagged,
        lambda role: f"--roles {role}" if role in flagged else file.where("roles", role),
    )
    if pipeline.panel_size == 1:
        notices.append(
            "With panel_size 1, a lenient judge and a strong idea look alike, so the ranking cannot "
            "adjust for leniency. Use 2 or more if the order matters."
        )
    ideas, companies = read_ideas(options), read_companies(options)
    values = {
        "providers": providers,
        "pipeline": pipeline,
        "roles": assigned,
        "advisor_roles": checked_advisor_roles(file),
        "budget_is_explicit": "budget" in stated,
        "mock_latency": options.mock_latency or 0,
        "thesis": read_thesis_text(options),
        "ideas_file": ideas.file,
        "companies_file": companies.file,
        "config_path": str(path.absolute()) if path else None,
        "config_values": file.values(),
    }
    settings = validated(Settings, values, flag_name)
    out = Path(options.out).expanduser().absolute()
    return Setup(settings, out, ideas=ideas.rows, companies=companies.rows, notices=notices)


def flag_name(place: tuple[str | int, ...]) -> str:
    return flag_of(".".join(map(str, place)))


def _seat(options: Options, file: ConfigFile) -> tuple[list[ProviderConfig], list[str]]:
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
