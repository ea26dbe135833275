"""The options of every command that calls models, written once.

The flags, the Python functions' arguments and the deployments' forms are all made from these fields.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

from incubator.schemas.kinds import Kind

PathLike = str | Path
Paths = Sequence[PathLike] | PathLike
FileOrText = str | os.PathLike[str] | None
Assignments = Sequence[str] | Mapping[str, float | str] | None

# In the order in which `--help` and the forms show them.
PANELS = PROCESS, OWN, MONEY, MODELS, PLACES, COLUMNS = (
    "Process",
    "Your own material",
    "Money and faults",
    "Models",
    "Files",
    "Columns, where a file is misread",
)
_ONLY_IN_FORMS = ("unattended", "sectors")


class Option(NamedTuple):
    name: str
    default: Any
    type: Any
    panel: str
    help: str
    value: str
    """What its value is called in `--help`. Empty for a switch."""
    flag: str
    """For an argument, which has no flag, its `value`."""
    key: str
    """The key of the config's `pipeline` section that it overrides, if there is one."""


def each_path(paths: Paths | None) -> list[PathLike]:
    return list(paths) if isinstance(paths, list | tuple) else [cast(PathLike, paths)] if paths else []


def option(panel: str, value: str, help: str, *, default: Any = None, flag: str = "", key: str = "") -> Any:
    about = {"panel": panel, "help": help, "value": value, "flag": flag, "key": key}
    return field(default=default, metadata=about, kw_only=flag != value or not value)


def argument(value: str, help: str) -> Any:
    return option(OWN, value, help, flag=value)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_of(kind: Any, *, in_form: bool = False) -> list[Option]:
    found = [
        Option(each.name, each.default, each.type, **each.metadata) for each in fields(kind) if each.metadata
    ]
    flagged = [
        each._replace(flag=each.flag or flag_of(each.name))
        for each in found
        if in_form or each.name not in _ONLY_IN_FORMS
    ]
    return sorted(flagged, key=lambda each: PANELS.index(each.panel))


@dataclass(frozen=True, kw_only=True)
class Common:
    """None leaves the choice to the config file."""

    kind: ClassVar[Kind]

    emit: Callable[[Any], object] | None = None
    """Gets each progress event. It is for Python's callers alone."""

    budget: float | None = option(MONEY, "USD", "The ceiling on a run's spend, in USD. Default: 25.")
    resume_dir: PathLike | None = option(
        MONEY, "RUN_DIR", "The folder of a partial run to finish.", flag="--resume"
    )
    retry_max: int | None = option(MONEY, "N", "Attempts per call while the reply is unusable. Default: 3.")
    skip_preflight: bool = option(MONEY, "", "Do not test the providers first.", default=False)
    unattended: bool = option(
        MONEY,
        "",
        "Go on as partial when a provider fails preflight. Scheduled runs always do.",
        default=False,
    )

    use_mock: bool = option(MODELS, "", "Seat four simulated providers, for free.", default=False)
    mock_latency: float | None = option(MODELS, "SECONDS", "How many seconds a simulated call takes.")
    local_model: str | None = option(MODELS, "NAME", "Run on this machine: auto, a hub name or a GGUF file.")
    concurrency: int | None = option(MODELS, "N", "Calls in flight. Default: 16.")

    config: PathLike | None = option(
        PLACES, "FILE", "The config file. Default: pipeline.yaml, if it is here."
    )
    out: PathLike = option(PLACES, "DIR", "The folder that holds the runs. Default: out.", default="out")

    def pipeline_values(self) -> dict[str, object]:
        from incubator.schemas.settings import PipelineConfig

        values = {each.key or each.name: getattr(self, each.name) for each in options_of(self)}
        return {key: values[key] for key in PipelineConfig.model_fields if values.get(key) is not None}


@dataclass(frozen=True, kw_only=True)
class Judging(Common):
    thesis: PathLike | None = option(OWN, "FILE", "The fund's thesis.")
    panel_size: int | None = option(PROCESS, "N", "Most judges per piece of work. Default: all.")
    roles_config: Mapping[str, Sequence[str]] | None = option(
        MODELS,
        "ROLE=A,B",
        "Who are founders, advisors and investors. A role left out goes to all.",
        flag="--roles",
    )


@dataclass(frozen=True, kw_only=True)
class Columns(Common):
    id_column: str | None = option(COLUMNS, "COLUMN", "The column with your own id of each row.")
    name_column: str | None = option(COLUMNS, "COLUMN", "The column with each row's name.")
    description_column: str | None = option(COLUMNS, "COLUMN", "The column with each row's description.")
    keep_column: Sequence[str] | None = option(COLUMNS, "COLUMN", "Show judges a column that is withheld.")
    drop_column: Sequence[str] | None = option(COLUMNS, "COLUMN", "Withhold a column from judges.")

    def columns(self) -> dict[str, Any]:
        """The column options that are given, as `read_rows` takes them."""
        return {name: value for name in COLUMN_OPTIONS if (value := getattr(self, name))}


COLUMN_OPTIONS = [each.name for each in options_of(Columns) if each.panel == COLUMNS]


@dataclass(frozen=True, kw_only=True)
class Rivals(Common):
    companies: PathLike | None = option(OWN, "FILE", "A portfolio or directory in which to look for rivals.")
    search: bool = option(
        PROCESS, "", "Search the web, through the service that the config names.", default=False
    )
    companies_name_column: str | None = option(COLUMNS, "COLUMN", "The companies file's column of names.")
    companies_description_column: str | None = option(
        COLUMNS, "COLUMN", "The companies file's column of descriptions."
    )


@dataclass(frozen=True, kw_only=True)
class Writing(Common):
    language: str | None = option(PROCESS, "NAME", "The language that models write in, such as German.")


@dataclass(frozen=True, kw_only=True)
class Rounds(Writing):
    notes: Paths | None = option(OWN, "PATH", "Field notes: prose, a list or a folder. May be repeated.")
    max_iterations: int | None = option(PROCESS, "N", "Most rounds of review. Default: 3.")
    deliberation_enabled: bool | None = option(
        PROCESS,
        "",
        "Merge a round's reviews into one brief. Default: off.",
        flag="--deliberation",
        key="deliberation",
    )


@dataclass(frozen=True, kw_only=True)
class Scoring(Columns, Judging):
    criteria: PathLike | None = option(OWN, "FILE", "The fund's must-haves, exclusions and scorecard.")


@dataclass(frozen=True, kw_only=True)
class Options(Rivals, Columns, Judging, Rounds):
    kind = "run"

    sector_focus: str | None = option(PROCESS, "TEXT", "The sector that every role works in.")
    sectors: Sequence[str] | None = option(
        PROCESS, "TEXT", "Sectors to take in turn, one per run, when sector_focus is empty."
    )
    ideas_per_provider: int | None = option(PROCESS, "N", "Ideas per founder. Default: 5.")
    head_to_head: bool | None = option(PROCESS, "", "Compare ventures in pairs too. Default: on.")
    novelty: bool | None = option(PROCESS, "", "Replace ideas that repeat earlier ones. Default: on.")
    brief: PathLike | None = option(OWN, "FILE", "What the studio is after. Only founders read it.")
    ideas: PathLike | None = option(OWN, "FILE", "Your own ideas, for the founders to write plans for.")
    finalists: int | None = option(OWN, "N", "How many of them get a plan. Default: one per founder.")


@dataclass(frozen=True, kw_only=True)
class DevelopOptions(Rivals, Judging, Rounds):
    kind = "develop"

    run_dir: PathLike | None = argument("RUN_DIR", "The folder of the run that the idea is in.")
    venture: str | None = argument("VENTURE", "Its name, its title or its idea's id.")
    feedback: FileOrText = option(OWN, "FILE_OR_TEXT", "Your points and results, as a list or paragraphs.")
    set: Assignments = option(OWN, "FIELD=VALUE", "Fix a number, as in price=5400. May be repeated.")


@dataclass(frozen=True, kw_only=True)
class ScreenOptions(Rivals, Scoring, Writing):
    kind = "screen"

    paths: Paths | None = argument("PATH...", "Lists, decks, or folders of them. Default: pipeline.deals.")
    finalists: int | None = option(PROCESS, "N", "The most deals that get diligence. Default: 10.")
    vision: bool | None = option(
        PROCESS, "", "Have a model read PDF slides from their pictures, which go to its vendor. Default: off."
    )
    fresh: bool = option(MONEY, "", "Reuse no opinion from an earlier screen.", default=False)


@dataclass(frozen=True, kw_only=True)
class BacktestOptions(Scoring):
    kind = "backtest"

    file: PathLike | None = argument("FILE", "Past deals, with what you decided or what became of them.")
    outcome_column: str | None = option(OWN, "COLUMN", "The column with the outcome. No judge sees it.")
    positive: Sequence[str] | str | None = option(OWN, "VALUE[,VALUE...]", "The outcomes that count as good.")
    keep_names: bool = option(PROCESS, "", "Show judges the names and web addresses.", default=False)


@dataclass(frozen=True, kw_only=True)
class AskOptions(Writing):
    kind = "ask"

    name_or_id: str | None = argument(
        "NAME_OR_ID", "A venture's title or id; a deal's name or your id of it."
    )
    question: str | None = argument("QUESTION", "What you want to know.")


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Common):
    kind = "check"


@dataclass(frozen=True, kw_only=True)
class CohortOptions(Options):
    """Each cohort is a run with all the other options. So `budget` is per cohort."""

    sectors: Sequence[str] | None = option(PROCESS, "TEXT", "One cohort works in each of these sectors.")
    theses: Sequence[str] | None = option(
        PROCESS, "FILE", "One cohort works under each of these thesis files."
    )
    at_once: int = option(PROCESS, "N", "The most cohorts at work at one time.", default=4)


def keyword(name: str, annotation: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def signed(function: Callable[..., Any], like: Callable[..., Any], parameters: Iterable[Parameter]) -> Any:
    """`function` takes `**keywords`. It gets the name and the description of `like`."""
    signature = Signature(list(parameters))
    for attribute in ("__module__", "__name__", "__qualname__", "__doc__"):
        setattr(function, attribute, getattr(like, attribute))
    function.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    vars(function)["__signature__"] = signature
    return function
