"""Writes to a run's folder, which one process holds at a time."""

import json
import secrets
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from incubator.errors import ConfigError
from incubator.schemas.base import Record
from incubator.schemas.run import Manifest
from incubator.store import layout
from incubator.store.files import make_private, remove, write_whole


def new_run_id(flow_run_id: str | None) -> str:
    """Sorts by time. It ends like the Prefect run's id, which is how a retry finds its folder."""
    now = datetime.now(UTC)
    ending = flow_run_id[-8:] if flow_run_id else secrets.token_hex(4)
    return f"{now:%Y%m%d-%H%M%S}{now.microsecond // 1000:03d}-{ending}"


def folder_of_flow_run(out: Path, flow_run_id: str) -> Path | None:
    found = sorted(out.glob(f"run_*-{flow_run_id[-8:]}/{layout.MANIFEST}"))
    return found[-1].parent if found else None


def has_answer(folder: Path, key: str) -> bool:
    """Whether a call's answer is saved: as Prefect's result or, in format version 1, in its transcript."""
    copies = {f"{layout.CALLS}/{key}.json": "result", layout.transcript(key): "answer"}
    return any((_read_json(folder / name) or {}).get(field) for name, field in copies.items())


def was_killed(folder: Path) -> bool:
    """Whether `run.json` says running while no process holds the folder. False if that cannot be told."""
    try:
        # Taking the lock would create a folder that is on another machine.
        if not (folder / layout.MANIFEST).is_file():
            return False
        with FileLock(folder / layout.LOCK, timeout=0):
            return (_read_json(folder / layout.MANIFEST) or {}).get("status") == "running"
    except OSError:  # Timeout is one.
        return False


def read_choices(folder: Path) -> dict[str, Any]:
    return _read_json(folder / layout.CHOICES) or {}


class RunFolder:
    def __init__(self, path: Path, *, simulated: bool) -> None:
        self.path = path
        self._label = {"simulated": True} if simulated else {}
        # The system drops this lock when its process dies, so a killed run can be resumed at once.
        self._lock = FileLock(path / layout.LOCK, thread_local=False)
        self._choosing = threading.Lock()
        try:
            self._made_out = not path.parent.exists()
            make_private(path.parent)
            # Prefect would make it, but on Windows it refuses a path whose folder appears meanwhile.
            (path / layout.CALLS).mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0.5)  # `was_killed` may hold it for a moment.
        except Timeout:
            raise ConfigError(
                f"Another process is working on {path}. Wait for it, or stop it first."
            ) from None
        except OSError as error:
            raise ConfigError(f"Cannot write to {path}: {error.strerror}. Choose another --out.") from None
        self._choices = read_choices(path)

    def release(self) -> None:
        self._lock.release()

    def discard(self) -> None:
        self.release()
        shutil.rmtree(self.path, ignore_errors=True)
        if self._made_out:
            with suppress(OSError):
                self.path.parent.rmdir()

    def write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.path / layout.MANIFEST, manifest.model_dump_json(indent=2) + "\n")

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        write_whole(self.path / name, json.dumps(self._label | content, ensure_ascii=False, indent=1) + "\n")

    def write_records(self, name: str, records: Iterable[Record]) -> None:
        lines = (_one_line(record.model_dump(mode="json") | self._label) for record in records)
        write_whole(self.path / name, "".join(lines))

    def read_transcript(self, key: str) -> dict[str, Any] | None:
        return _read_json(self.path / layout.transcript(key))

    def has_answer(self, key: str) -> bool:
        return has_answer(self.path, key)

    def chosen(self, topic: str) -> dict[str, Any]:
        """What an earlier attempt at this run decided, where a resume must decide the same."""
        with self._choosing:
            return dict(self._choices.get(topic, {}))

    def choose(self, topic: str, choices: dict[str, Any]) -> None:
        with self._choosing:
            earlier = self._choices.get(topic, {})
            if choices.keys() - earlier.keys():
                self._choices[topic] = choices | earlier
                self.write_json(layout.CHOICES, self._choices)

    def sweep(self) -> None:
        """Removes drafts left by a kill and Prefect's notes of failure."""
        failures = (path for path in self.path.glob(f"{layout.CALLS}/*") if path.suffix != ".json")
        for path in (*failures, *self.path.glob("**/.*.tmp")):
            remove(path)


def _read_json(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return content if isinstance(content, dict) else None


def _one_line(record: dict[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    # JSON allows these raw, but many readers of JSON Lines take them for line breaks.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"
