"""What a run is asked to do. Nothing here is secret, so all of it goes into `run.json`."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from incubator.schemas.deals import Criteria
from incubator.schemas.evidence import SearchConfig
from incubator.schemas.ideas import USER
from incubator.schemas.kinds import Kind
from incubator.schemas.origin import Origin
from incubator.schemas.section import Amount, Count, Section, may_be_a_key

MAX_PROVIDERS = 100
MAX_OUTPUT_TOKENS = 128_000
DEFAULT_BUDGET = 25.0
LOWEST_PRICE = 0.001
DEFAULT_ADVISOR_ROLES = ["market_strategist", "technical_advisor", "financial_advisor"]

_SAFE_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,38}[A-Za-z0-9])?")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")

ProviderType = Literal[
    "openai_responses", "anthropic_messages", "openai_compatible_chat", "local", "simulated"
]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Price(Section):
    """USD per million tokens."""

    input: Amount = Field(ge=0)
    output: Amount = Field(ge=0)
    cached_input: Amount | None = Field(default=None, ge=0)
    cache_write: Amount | None = Field(default=None, ge=0)

    @field_validator("input", "output")
    @classmethod
    def _not_per_token(cls, usd: float) -> float:
        """Price lists often give it per token, which would lift the budget a millionfold."""
        if 0 < usd < LOWEST_PRICE:
            raise ValueError("looks like a price per token. Give USD per million tokens, or 0 if it is free")
        return usd


class ProviderConfig(Section):
    name: str
    type: ProviderType
    model: str = Field(min_length=1, max_length=500)
    api_key_env: str | None = None
    base_url: str | None = None
    base_url_env: str | None = None
    concurrency: Count | None = Field(default=None, ge=1, le=1024)
    price: Price | None = None
    max_output_tokens: Count | None = Field(default=None, ge=16, le=MAX_OUTPUT_TOKENS)
    deck_characters: Count | None = Field(default=None, ge=1000, le=1_000_000)
    persona: str = Field(default="", max_length=4000)
    effort: Effort | None = None
    flex: bool = False

    def effort_for(self, *, bulk: bool) -> Effort | None:
        """None leaves it to the model."""
        return self.effort or ("low" if bulk else None)

    @field_validator("name")
    @classmethod
    def _safe_as_file_name(cls, name: str) -> str:
        if not _SAFE_NAME.fullmatch(name) or ".." in name:
            raise ValueError(
                "is used in file names, so use up to 40 letters, digits, dots, dashes and underscores, "
                "starting and ending with a letter or digit"
            )
        if name.lower() == USER:
            raise ValueError(f"{USER!r} marks your own ideas in the records; choose another name")
        return name

    @field_validator("type", "effort", mode="before")
    @classmethod
    def _in_any_case(cls, kind: object) -> object:
        return kind.strip().lower().replace("-", "_") if isinstance(kind, str) else kind

    @field_validator("api_key_env", "base_url_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and (not _VARIABLE_NAME.fullmatch(name) or may_be_a_key(name)):
            raise ValueError(
                "must be the name of an environment variable, such as OPENAI_API_KEY. "
                "Put the value itself in the environment or in .env"
            )
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
        except ValueError:
            # Its own message quotes the address.
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must start with http:// or https:// and name a host")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "is stored with the run, so it may hold no password or query. "
                "Put such an address in a variable and name it in base_url_env"
            )
        return url

    @model_validator(mode="after")
    def _address_fits_the_type(self) -> Self:
        if self.type == "openai_compatible_chat" and not (self.base_url or self.base_url_env):
            raise ValueError("type openai_compatible_chat needs base_url or base_url_env; add one")
        if self.type == "local" and (self.base_url or self.base_url_env):
            raise ValueError(
                "type local loads the model itself and takes no address. "
                "For a server such as Ollama, use type openai_compatible_chat"
            )
        return self

    @model_validator(mode="after")
    def _flex_fits_the_type(self) -> Self:
        if self.flex and not self.type.startswith("openai"):
            raise ValueError(f"type {self.type} has no flex tier, which OpenAI and Gemini offer; remove flex")
        return self


class PipelineConfig(Section):
    ideas_per_provider: Count = Field(default=5, ge=1, le=50)
    max_iterations: Count = Field(default=3, ge=1, le=20)
    retry_max: Count = Field(default=3, ge=1, le=20)
    patience: Amount = Field(default=600, ge=0, le=86_400)
    call_timeout: Amount = Field(default=900, gt=0, le=86_400)
    concurrency: Count = Field(default=16, ge=1, le=1024)
    deliberation: bool = False
    head_to_head: bool = True
    novelty: bool = True
    panel_size: Count | None = Field(default=None, ge=1, le=MAX_PROVIDERS)
    sector_focus: str = Field(default="", max_length=2000)
    language: str = Field(default="", max_length=60)
    budget: Amount = Field(default=DEFAULT_BUDGET, gt=0)
    monthly_budget: Amount | None = Field(default=None, gt=0)
    finalists: Count | None = Field(default=None, ge=0, le=200)
    notify_block: str | None = Field(default=None, max_length=200)
    shared_limits: bool = False
    vision: bool = False


class Roles(Section):
    founders: list[str]
    advisors: list[str]
    investors: list[str]


class InputFile(Section):
    """Identifies a user's file, so that a resume can tell whether it changed."""

    path: str
    sha256: str
    """Of the rows as read, so that saving the file again is no change."""
    file_sha256: str | None = None
    """Of the bytes, so that a better reader is no change. Version 0.1 stored none."""
    description_column: str | None = None
    name_column: str | None = None
    id_column: str | None = None
    keep_column: list[str] = []
    drop_column: list[str] = []
    notes: list[str] = []
    """What the reader skipped or wants the user to know."""
    routine_notes: list[str] = []
    """Those of the notes that tell of nothing lost or guessed. Older runs mark none."""


class Settings(Section):
    kind: Kind = "run"
    providers: list[ProviderConfig]
    pipeline: PipelineConfig = PipelineConfig()
    roles: Roles
    advisor_roles: list[str] = DEFAULT_ADVISOR_ROLES
    budget_is_explicit: bool = False
    mock_latency: Amount = Field(default=0, ge=0, le=3600)
    thesis: str = ""
    brief: str = ""
    notes_sha256: str = ""
    """Of the field notes that this run was given, which it keeps in a file of their own."""
    origin: Origin | None = None
    criteria: Criteria | None = None
    search: SearchConfig | None = None
    """None unless the run was asked to search."""
    ideas_file: InputFile | None = None
    companies_file: InputFile | None = None
    config_path: str | None = None
    config_values: dict[str, Any] = {}
    """What the config file said, so that a resume can tell an edit from a flag that overrode it."""

    @property
    def simulated(self) -> bool:
        return any(provider.type == "simulated" for provider in self.providers)

    @property
    def first_version(self) -> int:
        """The version of the first plan that this run writes."""
        return self.origin.plan.version + 1 if self.origin and self.origin.plan else 0

    def provider(self, name: str) -> ProviderConfig:
        return next(provider for provider in self.providers if provider.name == name)
