"""Replaces a damaged SQLite ledger, keeping the old file and whatever spend can be read from it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Table, select

from incubator.errors import LedgerError
from incubator.ledger.database import DamagedLedger, Database
from incubator.ledger.tables import spend
from incubator.store.files import make_private, move


def replace_if_damaged(file: Path) -> Path | None:
    """Returns where the damaged file is kept, or None if it was sound."""
    from filelock import FileLock

    try:
        make_private(file.parent)
        # Without the lock, a second rebuild could set the first one's new file aside.
        with FileLock(file.with_name(".rebuild.lock"), timeout=120):
            if _is_sound(Database(file)):
                return None
            aside = file.with_name(f"{file.name}.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
            with suppress(FileNotFoundError):
                move(Path(f"{file}-journal"), Path(f"{aside}-journal"))
            move(file, aside)
            _copy_spend(Database(aside), Database(file))
            return aside
    except OSError as error:
        raise LedgerError(
            f"The ledger {file} cannot be rebuilt ({error}). Check that its folder can be written."
        ) from None


def _is_sound(database: Database) -> bool:
    try:
        database.migrate()
        with database.transaction() as connection:
            for table in spend.metadata.tables.values():
                if not all(_is_intact(table, row) for row in connection.execute(select(table))):
                    return False
            return bool(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok")
    except DamagedLedger:
        return False


def _is_intact(table: Table, row: Sequence[object]) -> bool:
    return all(
        column.nullable if value is None else isinstance(value, column.type.python_type)
        for column, value in zip(table.columns, row, strict=True)
    )


def _copy_spend(old: Database, new: Database) -> None:
    """The run folders cannot give back what a deleted run spent, or which claims are live."""
    claims = []
    with suppress(LedgerError), old.transaction() as connection:
        for row in connection.execute(select(spend)):
            if _is_intact(spend, row):
                claims.append(row._asdict())
    new.migrate()
    if claims:
        with new.transaction(write=True) as connection:
            # A live run may already have claimed in the new file, and its figures are the later ones.
            connection.execute(spend.insert().prefix_with("OR IGNORE"), claims)
