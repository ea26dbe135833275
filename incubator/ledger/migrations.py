"""Makes a new ledger's tables, or brings an older ledger's up to date."""

from typing import TYPE_CHECKING

from sqlalchemy import Boolean, Column, Connection, Double, Integer, Text, inspect, select

from incubator.ledger.tables import metadata, version

if TYPE_CHECKING:
    from alembic.operations import Operations


def _add_screens(op: "Operations") -> None:
    op.add_column("incubator_runs", Column("kind", Text, nullable=False, server_default="run"))
    op.create_table(
        "incubator_deals",
        Column("run_id", Text, primary_key=True),
        Column("deal_id", Text, primary_key=True),
        Column("source_id", Text),
        Column("name", Text, nullable=False),
        Column("search_text", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("verdict", Text, nullable=False),
        Column("rank", Integer),
        Column("score", Double),
        Column("is_settled", Boolean, nullable=False),
        Column("fresh", Boolean, nullable=False),
    )
    op.create_index("incubator_deals_by_deal", "incubator_deals", ["deal_id", "run_id"])
    op.create_table(
        "incubator_answers",
        Column("run_id", Text, primary_key=True),
        Column("basis", Text, primary_key=True),
        Column("deal_id", Text, nullable=False),
        Column("paid", Text, nullable=False),
    )
    op.create_index("incubator_answers_by_deal", "incubator_answers", ["deal_id"])


def _drop_unread_copies(op: "Operations") -> None:
    """The run folders hold every judge's scores and answers, and they are read there."""
    op.drop_table("incubator_scores")
    with op.batch_alter_table("incubator_providers") as providers:
        providers.drop_column("opinions")
    op.drop_table("incubator_answers")
    with op.batch_alter_table("incubator_deals") as deals:
        deals.drop_column("fresh")
    op.add_column("incubator_deals", Column("company", Text))


_MIGRATIONS = {"0002": _add_screens, "0003": _drop_unread_copies}
"""By the revision that each leads to, oldest first. One that is released never changes."""
REVISIONS = ("0001", *_MIGRATIONS)


def stored_revision(connection: Connection) -> str | None:
    return connection.scalar(select(version)) if inspect(connection).has_table(version.name) else None


def upgrade(connection: Connection, stored: str | None) -> None:
    """Runs inside the caller's transaction, so an upgrade happens whole or not at all."""
    if stored is None:
        metadata.create_all(connection, checkfirst=False)
    else:
        from alembic.operations import Operations
        from alembic.runtime.migration import MigrationContext

        for revision, migrate in _MIGRATIONS.items():
            if revision > stored:
                migrate(Operations(MigrationContext.configure(connection)))
    connection.execute(version.delete())
    connection.execute(version.insert().values(version_num=REVISIONS[-1]))
