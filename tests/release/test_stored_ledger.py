"""The ledger of the release opens with all its rows, and its spend still counts."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from tests.release import program
from tests.release.recorded import RECORDED, lost

TABLES = ("runs", "ideas", "scores", "ventures", "providers", "spend")
# The release went on calling a killed run running. Its folder tells otherwise.
CORRECTED = ["/runs/runs/2/status was 'running', and is 'killed'"]


def sql(statement, *values):
    with closing(sqlite3.connect("out/ledger.db")) as ledger, ledger:
        ledger.row_factory = sqlite3.Row
        return [dict(row) for row in ledger.execute(statement, values)]


def rows():
    return {table: sql(f"SELECT * FROM incubator_{table} ORDER BY 1, 2") for table in TABLES}


def delete_the_run_folders():
    for folder in Path("out").glob("run_*"):
        shutil.rmtree(folder)


def test_history_and_leaderboard_are_as_the_release_showed_them(server):
    assert lost(RECORDED["ledger"], program.ledger_views()) == CORRECTED


def test_the_ledger_alone_keeps_every_row(server):
    delete_the_run_folders()
    released = rows()
    assert all(released.values())

    assert lost(RECORDED["ledger"], program.ledger_views()) == []
    assert lost(released, rows()) == []


def test_the_run_folders_alone_fill_a_new_ledger(server):
    Path("out/ledger.db").unlink()
    assert lost(RECORDED["ledger"], program.ledger_views()) == CORRECTED


def test_the_stored_spend_counts_against_the_monthly_budget(server):
    delete_the_run_folders()
    sql("UPDATE incubator_spend SET month = ?", f"{datetime.now(UTC):%Y-%m}")
    spent = sum(row["spent"] + row["held"] for row in rows()["spend"])
    with Path("pipeline.yaml").open("a") as config:
        config.write(f"pipeline: {{monthly_budget: {spent}}}\n")

    done = program.incubator("run")

    assert f"ran out: ${spent:.2f} is spent" in done.errors
    assert (server.calls, list(Path("out").glob("run_*"))) == ([], [])
