"""Opens the ledger, and keeps it in step with the run folders."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, select

from incubator.errors import ConfigError
from incubator.ledger import spend
from incubator.ledger.database import FILE_NAME, Database, postgres_address
from incubator.ledger.recovery import replace_if_damaged
from incubator.ledger.rows import fingerprint, rows_of, storable
from incubator.ledger.spend import Claim
from incubator.ledger.tables import RUN_TABLES, ideas, runs
from incubator.money.journal import Journal
from incubator.schemas.ideas import PastIdea
from incubator.schemas.run import FolderRecord, Manifest
from incubator.store import layout
from incubator.store.reading import read_manifest, read_run, run_folders


class Ledger:
    """An open ledger, which threads may share. Every failure is a LedgerError."""

    def __init__(self, database: Database, out: Path) -> None:
        self.out = out
        self._database = database

    @classmethod
    def open(cls, out: Path) -> Self:
        """`<out>/ledger.db`, or the PostgreSQL database that INCUBATOR_LEDGER_URL names."""
        database = Database(postgres_address() or out.absolute() / FILE_NAME)
        try:
            database.migrate()
        except BaseException:
            database.close()
            raise
        return cls(database, out.absolute())

    @staticmethod
    def exists(out: Path) -> bool:
        """Whether there is a ledger to read, or a run to make one from. Creates nothing."""
        return postgres_address() is not None or (out / FILE_NAME).exists() or bool(run_folders(out))

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def record(self, run: FolderRecord) -> None:
        """Stores the run as it now stands, in place of what the ledger held of it."""
        self._store(run, fingerprint(run.folder))

    def sync(self, out: Path) -> list[str]:
        """Stores the run folders that are new or have changed. Returns what it had to skip."""
        return self._read_folders(out, everything=False)

    @classmethod
    def rebuild(cls, out: Path) -> list[str]:
        """Reads every run folder again. It needs no open ledger, since a damaged one cannot be opened."""
        shared = postgres_address() is not None
        aside = None if shared else replace_if_damaged(out.absolute() / FILE_NAME)
        with cls.open(out) as ledger:
            problems = ledger._read_folders(out, everything=True)
            if not shared:
                # In a shared database, a run with no folder here may belong to another output folder.
                ledger._forget_deleted(out)
        return [f"The ledger was damaged. The old file is kept as {aside}.", *problems] if aside else problems

    def past_ideas(self, *, simulated: bool, excluding_run: str) -> list[PastIdea]:
        """Earlier runs' ideas, oldest first, without repeats. A user's own are confidential, and left out."""
        query = (
            select(ideas.c.run_id, ideas.c.idea_id, ideas.c.title, ideas.c.summary)
            .join(runs, runs.c.run_id == ideas.c.run_id)
            .where(runs.c.simulated == simulated, runs.c.run_id != excluding_run)
            .where(runs.c.kind == "run", ~runs.c.own_ideas, ~ideas.c.set_aside)
            .order_by(runs.c.started_at, runs.c.run_id, ideas.c.position)
        )
        with self.transaction() as connection:
            return [PastIdea(**row) for row in connection.execute(query).mappings()]

    def claim(self, run_id: str, month: str, *, spent: float, held: float, ceiling: float | None) -> Claim:
        """Sets the run's figures for a UTC month if they fit under the ceiling beside all other runs'.

        No ceiling, or no rise in the total, is always granted. A refusal changes nothing.
        A run recorded as simulated competes only with other simulated runs.
        """
        with self.transaction(write=True) as connection:
            return spend.claim(connection, run_id, month, spent=spent, held=held, ceiling=ceiling)

    def month_spend(
        self, month: str, excluding_run: str | None = None, *, simulated: bool | None = None
    ) -> float:
        """USD spent or held. By default it counts runs of `excluding_run`'s kind, or else real ones."""
        with self.transaction() as connection:
            if simulated is None:
                simulated = spend.is_simulated(connection, excluding_run)
            return spend.of_other_runs(connection, month, simulated, excluding_run)[0]

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        if self._database.file and self._database.is_blank():
            # Deleted under a run, whose ceiling must still count the other runs.
            self._database.migrate()
            self.sync(self.out)
        with self._database.transaction(write=write) as connection:
            yield connection

    def _store(self, run: FolderRecord, folder_fingerprint: str, as_of: float = math.inf) -> None:
        rows = rows_of(run, folder_fingerprint)
        with self.transaction(write=True) as connection:
            stored = connection.scalar(select(runs.c.fingerprint).where(runs.c.run_id == run.manifest.run_id))
            if stored != folder_fingerprint and stored == fingerprint(run.folder):
                return  # The run moved on and recorded itself while its folder was being read.
            for table in RUN_TABLES:
                connection.execute(table.delete().where(table.c.run_id == run.manifest.run_id))
                if rows[table]:
                    connection.execute(table.insert(), rows[table])
            spend.record(connection, run.manifest, as_of=as_of)

    def _read_folders(self, out: Path, *, everything: bool) -> list[str]:
        with self.transaction() as connection:
            stored = connection.execute(select(runs.c.run_id, runs.c.folder, runs.c.fingerprint)).all()
        current = set() if everything else {(row.folder, row.fingerprint) for row in stored}
        folders = {storable(folder.name): folder for folder in run_folders(out)}
        first_folders = {row.run_id: row.folder for row in stored if row.folder in folders}
        problems = []
        for name, folder in folders.items():
            # Taken before reading, so that a run which moves on meanwhile is read again next time.
            seen = fingerprint(folder)
            if (name, seen) in current:
                continue
            try:
                written_at = (folder / layout.MANIFEST).stat().st_mtime
                manifest = read_manifest(folder)
                if (first := first_folders.setdefault(manifest.run_id, name)) != name:
                    raise ConfigError(f"it is a copy of {first}. Keep only one of them in {out}.")
                self._read_and_store(folder, manifest, seen, written_at)
            except (ConfigError, OSError) as error:
                problems.append(f"Skipped {name}: {error}")
        self._count_unfinished(folders)
        return problems

    def _read_and_store(self, folder: Path, manifest: Manifest, seen: str, written_at: float) -> None:
        try:
            self._store(read_run(folder), seen, as_of=written_at)
        except ConfigError:
            # Its records are lost, but the money is still spent.
            with self.transaction(write=True) as connection:
                spend.record(connection, manifest, as_of=written_at)
            raise

    def _count_unfinished(self, folders: Mapping[str, Path]) -> None:
        """A run that is killed never brings its `run.json` up to date. Its journal has every call."""
        query = select(runs.c.run_id, runs.c.folder).where(runs.c.status == "running")
        with self.transaction() as connection:
            if not any(row.folder in folders for row in connection.execute(query).all()):
                return
        # Read under the lock, so that a run which ends meanwhile has the last word.
        with self.transaction(write=True) as connection:
            for run_id, name in connection.execute(query).all():
                if name in folders:
                    with suppress(ConfigError):
                        spend.catch_up(connection, run_id, Journal(folders[name] / layout.SPEND).read())

    def _forget_deleted(self, out: Path) -> None:
        with self.transaction(write=True) as connection:
            present = {storable(folder.name) for folder in out.glob("run_*")}
            for run_id, folder in connection.execute(select(runs.c.run_id, runs.c.folder)).all():
                if folder not in present:
                    for table in RUN_TABLES:
                        connection.execute(table.delete().where(table.c.run_id == run_id))
