"""Two workers on a real Prefect server and ledger in PostgreSQL, of which one is killed."""

import os
from collections import Counter

import psycopg
import pytest

from incubator.store.folder import folder_of_flow_run
from tests.support.night import TINY, Hold
from tests.support.postgres import postgres_url
from tests.support.prefect_api import digests, eventually
from tests.support.prefect_cluster import CHAT_PAIR, deployed, kill_tree
from tests.support.studio import manifest

pytestmark = pytest.mark.xdist_group("cluster")

SECTORS = ["ferries", "foundries", "bakeries", "dairies"]
CAP, MONTHLY_BUDGET = 2, 0.6


@pytest.mark.timeout(600)
def test_four_cohorts_and_a_night_finish_within_the_cap_and_the_budget_though_a_worker_dies(studio):
    providers = {"concurrency": CAP, "max_output_tokens": 4000}
    studio.configure(
        CHAT_PAIR, providers=providers, shared_limits=True, monthly_budget=MONTHLY_BUDGET, **TINY
    )
    hold = Hold(lambda call: call.step == "feedback")
    studio.server.latency = lambda call: hold(call) + 0.2

    with postgres_url() as prefect_url, postgres_url() as ledger_url, digests() as (host, received):
        os.environ |= {"INCUBATOR_LEDGER_URL": ledger_url, "INCUBATOR_NOTIFY_URL": f"json://{host}/"}
        with deployed(studio.folder, prefect_url) as cluster:
            api = cluster.api
            night = api.start("incubator/nightly")
            parent = api.start("incubator-cohorts/cohorts", sectors=SECTORS)

            def running():
                return {run["id"] for run in api.subflows(parent) if run["state_type"] == "RUNNING"}

            # It takes the night, the cohorts run and one cohort, whose calls then fill every slot.
            doomed = cluster.worker("doomed", "--limit", 3)
            hold.wait_for(CAP * len(CHAT_PAIR))
            [lost] = running()
            cluster.worker("survivor")
            eventually(lambda: len(running()) == len(SECTORS))
            kill_tree(doomed.pid)
            hold.let_go()

            assert [api.ending(run)["name"] for run in (parent, night)] == ["Completed"] * 2
            cohorts = {run["id"]: run["run_count"] for run in api.subflows(parent)}
            assert sorted(cohorts.values()) == [1, 1, 1, 2]
            assert [api.run(run)["run_count"] for run in (lost, parent, night)] == [2, 2, 2]
            assert [api.unfinished_subflows(run) for run in (lost, night)] == [[], []]
            assert "Crashed" in {stage["state_name"] for stage in api.subflows(lost)}
            # One for each provider, and one for each nightly deployment.
            assert [limit["active_slots"] for limit in api.post("/v2/concurrency_limits/filter")] == [0] * 4
        with psycopg.connect(ledger_url) as ledger:
            [booked] = ledger.execute("SELECT sum(spent + held) FROM incubator_spend").fetchone()

    assert [studio.server.peak(name) for name in CHAT_PAIR] == [CAP, CAP]
    assert studio.server.billed_usd <= booked <= MONTHLY_BUDGET
    again = {call for call, count in Counter(call.id for call in studio.calls()).items() if count > 1}
    assert again == {call.id for call in hold.held}

    folders = [folder_of_flow_run(studio.out, run) for run in cohorts]
    assert {manifest(folder)["settings"]["pipeline"]["sector_focus"] for folder in folders} == set(SECTORS)
    assert len(list(studio.out.glob("run_*"))) == 5
    [digest] = studio.out.glob("cohorts_*.md")
    assert all(f"({folder.name}/report.html)" in digest.read_text() for folder in folders)
    titles = Counter(title.partition(":")[0].partition(",")[0] for _, title, _ in received)
    assert titles == {"Incubator cohorts": 1, "Incubator run complete": 1, "Incubator run crashed": 2}
