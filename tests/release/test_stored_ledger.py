"""The ledger of each release opens with all its rows, and its spend still counts."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from tests.release import program_7c87fc1 as program
from tests.release import program_92f7408
from tests.release.recorded import RECORDED, lost

pytestmark = pytest.mark.parametrize("release", sorted(RECORDED))

VIEWS = {"7c87fc1": program.ledger_views, "92f7408": program_92f7408.history}
# The first release went on calling a killed run running. Its folder tells otherwise.
CORRECTED = {"7c87fc1": ["/runs/runs/2/status was 'running', and is 'killed'"], "92f7408": []}


def sql(statement, *values):
    with closing(sqlite3.connect("out/ledger.db")) as ledger, ledger:
        ledger.row_factory = sqlite3.Row
        return [dict(row) for row in ledger.execute(statement, values)]


def rows():
    tables = sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%version%'")
    found = {table["name"]: sql(f"SELECT * FROM {table['name']} ORDER BY 1, 2, 3") for table in tables}
    # No command ever read these, and the run folders hold both.
    found.pop("incubator_scores", None)
    for provider in found["incubator_providers"]:
        provider.pop("opinions", None)
    # Answers to the release's prompts, which no later screen asks. The run folders hold them.
    found.pop("incubator_answers", None)
    for deal in found.get("incubator_deals", []):
        deal.pop("fresh", None)
    return found


def delete_the_run_folders():
    for folder in Path("out").glob("run_*"):
        shutil.rmtree(folder)


def test_history_and_leaderboard_are_as_the_release_showed_them(release, server):
    assert lost(RECORDED[release]["ledger"], VIEWS[release]()) == CORRECTED[release]


def test_the_ledger_alone_keeps_every_row(release, server):
    delete_the_run_folders()
    released = rows()
    assert all(released.values())

    # Only its folder tells that a run was killed.
    losses = lost(RECORDED[release]["ledger"], VIEWS[release]())
    assert [loss for loss in losses if "was 'killed', and is 'running'" not in loss] == []
    assert lost(released, rows()) == []


def test_the_run_folders_alone_fill_a_new_ledger(release, server):
    Path("out/ledger.db").unlink()
    assert lost(RECORDED[release]["ledger"], VIEWS[release]()) == CORRECTED[release]


def test_the_stored_spend_counts_against_the_monthly_budget(release, server):
    delete_the_run_folders()
    sql("UPDATE incubator_spend SET month = ?", f"{datetime.now(UTC):%Y-%m}")
    spent = sum(row["spent"] + row["held"] for row in rows()["incubator_spend"])
    config = yaml.safe_load(Path("pipeline.yaml").read_bytes()) | {"pipeline": {"monthly_budget": spent}}
    Path("pipeline.yaml").write_text(yaml.safe_dump(config))

    done = program.incubator("run")

    assert done.code != 0 and f"${spent:.2f}" in done.errors
    assert (server.calls, list(Path("out").glob("run_*"))) == ([], [])
