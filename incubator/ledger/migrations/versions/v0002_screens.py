"""Each run's kind, and the deals and paid answers of screens."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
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
