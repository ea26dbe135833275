"""Runs, ideas, scores, ventures, providers and spend."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "incubator_runs",
        Column("run_id", Text, primary_key=True),
        Column("folder", Text, nullable=False),
        Column("fingerprint", Text, nullable=False),
        Column("simulated", Boolean, nullable=False),
        Column("status", Text, nullable=False),
        Column("stop_reason", Text),
        Column("started_at", Text, nullable=False),
        Column("finished_at", Text),
        Column("sector_focus", Text, nullable=False),
        Column("own_ideas", Boolean, nullable=False),
        Column("adjusted", Boolean, nullable=False),
        Column("cost_usd", Double),
        Column("unconfirmed_usd", Double, nullable=False),
    )
    op.create_table(
        "incubator_ideas",
        Column("run_id", Text, primary_key=True),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("idea_id", Text, nullable=False),
        Column("proposer", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("summary", Text, nullable=False),
        Column("search_text", Text, nullable=False),
        Column("score", Double),
        Column("set_aside", Boolean, nullable=False),
        Column("repeats_run_id", Text),
        Column("repeats_idea_id", Text),
    )
    op.create_table(
        "incubator_scores",
        Column("run_id", Text, primary_key=True),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("idea_id", Text, nullable=False),
        Column("judge", Text, nullable=False),
        Column("step", Text, nullable=False),
        Column("round", Integer),
        Column("score", Double, nullable=False),
    )
    op.create_table(
        "incubator_ventures",
        Column("run_id", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("founder", Text, nullable=False),
        Column("idea_id", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("pitch", Text, nullable=False),
        Column("rank", Integer),
        Column("score", Double),
        Column("low", Double),
        Column("high", Double),
        Column("too_close_to_next", Boolean, nullable=False),
        Column("investors_in", Integer, nullable=False),
        Column("investors_total", Integer, nullable=False),
    )
    op.create_table(
        "incubator_providers",
        Column("run_id", Text, primary_key=True),
        Column("provider", Text, primary_key=True),
        Column("model", Text, nullable=False),
        Column("calls", Integer, nullable=False),
        Column("failed_attempts", Integer, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("cost_usd", Double),
        Column("unconfirmed_usd", Double, nullable=False),
        Column("leniency", Double),
        Column("opinions", Integer, nullable=False),
    )
    op.create_table(
        "incubator_spend",
        Column("month", Text, primary_key=True),
        Column("run_id", Text, primary_key=True),
        Column("simulated", Boolean, nullable=False),
        Column("spent", Double, nullable=False),
        Column("held", Double, nullable=False),
        Column("claimed_at", Double, nullable=False),
    )
