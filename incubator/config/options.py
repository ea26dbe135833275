"""What a caller asked for, before the config file and the defaults fill in the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PathLike = str | Path

# Options that override a key of the config's `pipeline` section.
_PIPELINE_KEYS = {
    "concurrency": "concurrency",
    "retry_max": "retry_max",
    "max_iterations": "max_iterations",
    "ideas_per_provider": "ideas_per_provider",
    "sector_focus": "sector_focus",
    "deliberation_enabled": "deliberation",
    "head_to_head": "head_to_head",
    "novelty": "novelty",
    "panel_size": "panel_size",
    "budget": "budget",
    "finalists": "finalists",
}


@dataclass(frozen=True)
class Options:
    """The arguments of `run_pipeline`. None leaves the choice to the config file."""

    config: PathLike | None = None
    out: PathLike = "out"
    use_mock: bool = False
    concurrency: int | None = None
    retry_max: int | None = None
    max_iterations: int | None = None
    ideas_per_provider: int | None = None
    sector_focus: str | None = None
    deliberation_enabled: bool | None = None
    roles_config: Mapping[str, Sequence[str]] | None = None
    resume_dir: PathLike | None = None
    skip_preflight: bool = False
    budget: float | None = None
    ideas: PathLike | None = None
    finalists: int | None = None
    thesis: PathLike | None = None
    companies: PathLike | None = None
    head_to_head: bool | None = None
    novelty: bool | None = None
    panel_size: int | None = None
    local_model: str | None = None
    mock_latency: float | None = None
    description_column: str | None = None
    name_column: str | None = None
    companies_description_column: str | None = None
    companies_name_column: str | None = None

    def pipeline_values(self) -> dict[str, object]:
        values = {key: getattr(self, option) for option, key in _PIPELINE_KEYS.items()}
        return {key: value for key, value in values.items() if value is not None}
