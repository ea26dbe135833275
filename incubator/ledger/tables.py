"""The ledger's tables. A change here needs a migration in `migrations.py`."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, MetaData, String, Table, Text

metadata = MetaData()

# The prefix lets the ledger share a database with a Prefect server.
version = Table("incubator_version", metadata, Column("version_num", String(32), primary_key=True))

runs = Table(
    "incubator_runs",
    metadata,
    Column("run_id", Text, primary_key=True),
    # A name within the output folder, which may move.
    Column("folder", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("stop_reason", Text),
    # ISO 8601 in UTC, which sorts the same in both databases.
    Column("started_at", Text, nullable=False),
    Column("finished_at", Text),
    Column("sector_focus", Text, nullable=False),
    Column("own_ideas", Boolean, nullable=False),
    Column("adjusted", Boolean, nullable=False),
    Column("cost_usd", Double),
    Column("unconfirmed_usd", Double, nullable=False),
    Column("kind", Text, nullable=False, server_default="run"),
)

ideas = Table(
    "incubator_ideas",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("idea_id", Text, nullable=False),
    Column("proposer", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("summary", Text, nullable=False),
    # Case-folded by Python, because SQLite folds only ASCII.
    Column("search_text", Text, nullable=False),
    Column("score", Double),
    Column("set_aside", Boolean, nullable=False),
    Column("repeats_run_id", Text),
    Column("repeats_idea_id", Text),
)

ventures = Table(
    "incubator_ventures",
    metadata,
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

providers = Table(
    "incubator_providers",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("provider", Text, primary_key=True),
    Column("model", Text, nullable=False),
    Column("calls", Integer, nullable=False),
    Column("failed_attempts", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("cost_usd", Double),
    Column("unconfirmed_usd", Double, nullable=False),
    Column("leniency", Double),
)

deals = Table(
    "incubator_deals",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("deal_id", Text, primary_key=True),
    Column("source_id", Text),
    Column("name", Text, nullable=False),
    Column("search_text", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("rank", Integer),
    Column("score", Double),
    # False for a deal that the screen did not reach, which is still new the next time.
    Column("is_settled", Boolean, nullable=False),
    # A `Company`, as JSON. Null in a row of revision 0002 whose folder is gone.
    Column("company", Text),
    Index("incubator_deals_by_deal", "deal_id", "run_id"),
)

# Not tied to `runs`: money stays spent when its run is forgotten.
spend = Table(
    "incubator_spend",
    metadata,
    Column("month", Text, primary_key=True),
    Column("run_id", Text, primary_key=True),
    Column("simulated", Boolean, nullable=False),
    Column("spent", Double, nullable=False),
    Column("held", Double, nullable=False),
    # Seconds since the epoch; 0 for figures that come from the run's folder alone.
    Column("claimed_at", Double, nullable=False),
)

RUN_TABLES = (runs, ideas, ventures, providers, deals)
