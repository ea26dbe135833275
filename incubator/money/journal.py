"""`spend.jsonl`: a line before each attempt is sent, and a line when it is settled."""

import os
import threading
from datetime import datetime
from pathlib import Path

from pydantic import ValidationError

from incubator.errors import ConfigError
from incubator.schemas.base import Record
from incubator.schemas.run import StepName, Tokens


class Entry(Record):
    """The last line for an attempt stands. One that was never settled counts at its worst case."""

    attempt: str
    call: str
    step: StepName
    provider: str
    at: datetime
    max_output_tokens: int = 0
    settled: bool = False
    usable: bool = False
    format_refused: bool = False
    """The server turned the form of the request down, which is free and no fault of the model."""
    cut_off: bool = False
    service_tier: str = ""
    seconds: float = 0
    tokens: Tokens | None = None
    cost_usd: float | None = 0
    unconfirmed_usd: float = 0

    @property
    def month(self) -> str:
        return f"{self.at:%Y-%m}"

    @property
    def counted_usd(self) -> float:
        return (self.cost_usd or 0) + self.unconfirmed_usd


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    def read(self) -> list[Entry]:
        try:
            lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        except OSError as error:
            raise ConfigError(
                f"Cannot read {self._path}: {error.strerror}. The budget depends on it, so put that right."
            ) from None
        latest: dict[str, Entry] = {}
        for line in lines:
            try:
                entry = Entry.model_validate_json(line)
            except ValidationError:
                # Torn by a kill or a full disk: either nothing was sent, or the worst case stands.
                continue
            latest[entry.attempt] = entry
        return list(latest.values())

    def append(self, entry: Entry) -> None:
        with self._path.open("a+b") as file:
            with self._lock:
                torn = False
                if file.seek(0, os.SEEK_END):
                    file.seek(-1, os.SEEK_END)
                    torn = file.read(1) != b"\n"
                file.write(b"\n" * torn + entry.model_dump_json().encode() + b"\n")
                file.flush()
            if not entry.settled and entry.unconfirmed_usd:
                os.fsync(file.fileno())
