"""The ledger's address, and transactions on SQLite or PostgreSQL, whose every failure is a LedgerError."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.parse import unquote

from pydantic import ValidationError
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from incubator.errors import LedgerError, for_shell
from incubator.ledger import migrations
from incubator.store.files import make_private

FILE_NAME = "ledger.db"
VARIABLE = "INCUBATOR_LEDGER_URL"
LOCK_WAIT_SECONDS = 60
_WRITE_LOCK = int.from_bytes(b"incubate")
# SQLITE_ERROR is how a missing table or column is reported.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
_ADDRESS = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<login>.*)@)?(?P<place>[^@]*)", re.IGNORECASE)
_MALFORMED = (
    f"{VARIABLE} is not a PostgreSQL address. Write it as postgresql://USER:PASSWORD@HOST:5432/DATABASE, "
    "with any @ or ? in a value as %40 or %3F, or unset it to keep the ledger in the output folder."
)
# Without these, a server that has gone silent would hold a run up for hours.
_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "tcp_user_timeout": "60000"}


def postgres_address() -> URL | None:
    """The URL in the environment, or None for SQLite. No message quotes it, because it holds a password."""
    text = os.environ.get(VARIABLE, "").strip()
    if not text:
        return None
    # The login ends at the last @, so a password typed with @, / or # is not mistaken for a host.
    parts = _ADDRESS.fullmatch(text)
    if parts is None or re.search(r"\?\w+=", parts["login"] or ""):
        raise LedgerError(_MALFORMED)
    try:
        url = make_url(f"postgresql+psycopg://{parts['place']}")
    except (ArgumentError, ValueError):
        raise LedgerError(_MALFORMED) from None
    user, _, password = (parts["login"] or "").partition(":")
    query = _TIMEOUTS | {name: values[-1] for name, values in url.normalized_query.items()}
    if "ssl" in query:
        # asyncpg's name for it, as found in a Prefect server's URL.
        query["sslmode"] = query.pop("ssl")
    password = query.pop("password", unquote(password))
    return url.set(username=unquote(user) or None, password=password or None, query=query)


class DamagedLedger(LedgerError):
    """The SQLite file is beyond use, and a rebuild replaces it."""


class Database:
    def __init__(self, place: Path | URL) -> None:
        self.file = place if isinstance(place, Path) else None
        self._writer = threading.Lock()
        if isinstance(place, URL):
            try:
                self._engine = create_engine(place, pool_pre_ping=True)
            except ImportError:
                raise LedgerError(
                    "A PostgreSQL ledger needs libpq, which psycopg cannot find on this machine. "
                    f"Install PostgreSQL's client and put it on PATH, or unset {VARIABLE}."
                ) from None
        else:
            # Each transaction opens the file anew, so a run in progress follows a rebuild.
            # The default journal stays: a write-ahead log does not work on a network drive.
            self._engine = create_engine(
                URL.create("sqlite", database=str(place)),
                poolclass=NullPool,
                connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Connection]:
        """A transaction. There is one writer at a time, across threads, processes and machines."""
        try:
            with self._writer if write else nullcontext(), self._engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write:
                    # The second limit frees the lock when its holder freezes or drops off the network.
                    connection.exec_driver_sql(
                        f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s';"
                        f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_WAIT_SECONDS // 2}s';"
                        f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                    )
                yield connection
        except (SQLAlchemyError, UnicodeError, ValidationError) as error:
            raise self._explain(getattr(error, "orig", None) or error) from None

    def is_blank(self) -> bool:
        """True for a SQLite file that is gone, or that another process has only just begun."""
        try:
            return self.file is not None and self.file.stat().st_size == 0
        except OSError:
            return True

    def migrate(self) -> None:
        if self.file:
            try:
                make_private(self.file.parent)
            except OSError as error:
                raise self._explain(error) from None
        with self.transaction() as connection:
            if self._known_revision(connection) == migrations.REVISIONS[-1]:
                return
        with self.transaction(write=True) as connection:
            # Another process may have done it while this one waited for the lock.
            if (stored := self._known_revision(connection)) != migrations.REVISIONS[-1]:
                migrations.upgrade(connection, stored)

    def _known_revision(self, connection: Connection) -> str | None:
        stored = migrations.stored_revision(connection)
        if stored is not None and stored not in migrations.REVISIONS:
            raise LedgerError(
                f"The ledger {self.file or f'named by {VARIABLE}'} has schema version {stored!r}, from a "
                f"newer incubator; this one reads up to {migrations.REVISIONS[-1]!r}. Upgrade incubator."
            )
        return stored

    def _explain(self, error: BaseException) -> LedgerError:
        message, url = str(error), self._engine.url
        for secret in filter(None, (url.password, *url.normalized_query.get("sslpassword", ()))):
            message = message.replace(secret, "***")
        cause = message.strip().partition("\n")[0]
        if self.file is None:
            return LedgerError(
                f"The PostgreSQL ledger cannot be used ({cause}). Check that the server is up, and that "
                f"{VARIABLE} names an existing database and a user who may create and write tables in it."
            )
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # SQLite has no checksums, so a garbled value is only noticed in Python, and has no code.
        garbled = not code and isinstance(
            error, sqlite3.OperationalError | UnicodeDecodeError | ValidationError
        )
        if garbled or code in _DAMAGE:
            return DamagedLedger(
                f"The ledger {self.file} is damaged ({'a value is garbled' if garbled else cause}). "
                "Make it again from the run folders with "
                f"`incubator history --rebuild --out {for_shell(self.file.parent)}`."
            )
        fix = (
            "Close the program that holds it open, then try again."
            if code == sqlite3.SQLITE_BUSY
            else "Check that the output folder can be written and that its disk has room."
        )
        return LedgerError(f"The ledger {self.file} cannot be used ({cause}). {fix}")
