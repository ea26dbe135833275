"""What the user asked to have read, and the limits that apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from incubator.errors import ConfigError

Kind = Literal["ideas", "companies"]

MAX_ROWS = {"ideas": 50_000, "companies": 200_000}
MAX_BYTES = {"ideas": 50_000_000, "companies": 200_000_000}
MAX_UNPACKED_BYTES = {"ideas": 200_000_000, "companies": 400_000_000}
MAX_ROW_CHARACTERS = 20_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000
MAX_LINES = 2_000_000
MAX_PROSE_LINES = 500_000
MAX_JSON_CONTAINERS = {"ideas": 2_000_000, "companies": 8_000_000}
HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Request:
    path: Path
    kind: Kind
    description_column: str | None = None
    name_column: str | None = None
    id_column: str | None = None
    keep_column: Sequence[str] = ()
    drop_column: Sequence[str] = ()
    outcome_column: str | None = None
    needs_description: bool = True

    @property
    def subject(self) -> str:
        return f"The {self.kind} file {self.path}"

    def flag(self, column: str) -> str:
        own_flag = self.kind == "companies" and column in ("description", "name")
        return f"--{'companies-' * own_flag}{column}-column"

    def refusal(self, problem: str) -> ConfigError:
        return ConfigError(f"{self.subject} {problem}")

    def check_size(self, rows: int, columns: int = 1, *, spare: int = HEADER_SEARCH_ROWS) -> None:
        """Called while reading. `spare` allows for titles and headings that have yet to be told apart."""
        if rows > MAX_ROWS[self.kind] + spare:
            raise self.refusal(f"has more than {MAX_ROWS[self.kind]:,} rows, which is the limit. Split it.")
        if columns > MAX_COLUMNS:
            raise self.refusal(
                f"has more than {MAX_COLUMNS:,} columns, which is the limit. Keep only those that matter."
            )
        if rows * columns > MAX_CELLS:
            raise self.refusal(
                f"has more than {MAX_CELLS:,} cells, which is the limit. Keep only the columns that matter."
            )
