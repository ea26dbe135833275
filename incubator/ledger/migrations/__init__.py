"""Brings a ledger's schema up to date. Alembic is loaded only when there is work for it."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

REVISIONS = ("0001", "0002")
"""Every revision in `versions`, oldest first."""
VERSION_TABLE = "incubator_version"

# Migrations reach their connection through `alembic.op`, which is global to the process.
_one_at_a_time = threading.Lock()


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(table(VERSION_TABLE, column("version_num"))))


def upgrade(connection: Connection, stored: str | None) -> None:
    """Runs inside the caller's transaction, so a migration happens whole or not at all."""
    with _one_at_a_time:
        from alembic.operations import Operations
        from alembic.runtime.migration import MigrationContext
        from alembic.script import ScriptDirectory

        scripts = ScriptDirectory(Path(__file__).parent)
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        with Operations.context(context):
            for script in reversed(list(scripts.iterate_revisions(REVISIONS[-1], stored))):
                script.module.upgrade()
        context.stamp(scripts, REVISIONS[-1])
