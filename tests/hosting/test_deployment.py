"""The documented steps, on one real Prefect server with one worker."""

import inspect
import os
import re
import socket
import threading
from datetime import UTC, datetime, timedelta
from uuid import UUID

import psutil
import pytest

from incubator import run_pipeline
from incubator.store.folder import folder_of_flow_run
from tests.support.exports import messy_export
from tests.support.loopback import Fault
from tests.support.night import TINY, Hold, repeated
from tests.support.prefect_api import digests, eventually
from tests.support.prefect_cluster import CHAT_PAIR, client_settings, deployed, in_this_process
from tests.support.process import shared_studio, table
from tests.support.studio import manifest, records

pytestmark = pytest.mark.xdist_group("deployment")

TRIO = (*CHAT_PAIR, "third")
ON_DEMAND, NIGHTLY = "incubator/on-demand", "incubator/nightly"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with shared_studio(tmp_path_factory) as studio, digests() as (host, received):
        os.environ |= studio.server.env(TRIO) | {"INCUBATOR_NOTIFY_URL": f"json://{host}/url"}
        with deployed(studio.folder) as cluster:
            with in_this_process(cluster.api.url):
                from prefect.blocks.notifications import CustomWebhookNotificationBlock as Webhook

                body = {"title": "{{subject}}", "message": "{{body}}"}
                Webhook(name="morning", url=f"http://{host}/block", json_data=body).save("morning")
            studio.cluster, studio.received, studio.worker = cluster, received, cluster.worker("worker")
            yield studio


@pytest.fixture
def studio(site):
    site.server.calls.clear()
    site.received.clear()
    site.server.latency, site.server.fault = 0, None
    configure(site)
    return site


@pytest.fixture
def api(site):
    return site.cluster.api


def configure(studio, names=CHAT_PAIR, **pipeline):
    chat = {"type": "openai_compatible_chat"}
    studio.configure(names, providers=chat, notify_block="custom-webhook/morning", **TINY | pipeline)


def digest(studio, title):
    """The text of the one digest with such a title, which came both ways."""

    def arrived():
        found = {path: text for path, heading, text in studio.received if title in heading}
        return len(found) == 2 and found

    found = eventually(arrived)
    assert found["/url"] == found["/block"]
    assert sum(title in heading for _, heading, _ in studio.received) == 2
    return found["/url"]


def call_here(api, **parameters):
    with in_this_process(api.url):
        from incubator.flows.pipeline import incubator_flow

        return incubator_flow(**parameters, return_state=True)


def test_a_messy_export_and_a_thesis_go_from_the_prefect_command_to_a_report(studio, api):
    rows = messy_export(studio.folder / "inbound.csv", 20)
    (studio.folder / "thesis.md").write_text("We back tools for ferry operators.")
    parameters = ("ideas=inbound.csv", "thesis=thesis.md", "panel_size=1", "sector_focus=fintech")

    studio.cluster.prefect("deployment", "run", ON_DEMAND, "--watch", *(f"--param={p}" for p in parameters))

    [run] = [run for run in api.runs_of(ON_DEMAND) if run["parameters"].get("ideas")]
    folder = folder_of_flow_run(studio.out, run["id"])
    assert (run["state_name"], manifest(folder)["status"]) == ("Completed", "complete")
    assert len(records(folder, "stage1_feedback.jsonl")) == len(rows) == 20
    assert all("We back tools" in call.system + call.user for call in studio.calls())
    assert f"Report: {folder / 'report.html'}" in digest(studio, "run complete")
    assert (folder / "report.html").is_file()

    stages = {stage["name"]: stage for stage in api.subflows(run["id"])}
    assert set(stages) == {"ideate", "repeats", "compare"} | {
        f"{name}: {stage}" for name in CHAT_PAIR for stage in ("build", "pitch", "decide")
    }
    assert stages["gemini: build"]["tags"] == ["founder:gemini"]

    def tags():
        return {
            task["name"]: set(task["tags"]) for task in api.of_run("task_runs", stages["gemini: build"]["id"])
        }

    eventually(lambda: tags().get("round 1: review by deepseek") == {"founder:gemini", "provider:deepseek"})
    calls = [task for task in api.of_run("task_runs", stages["gemini: build"]["id"]) if task["end_time"]]
    assert {task["state_name"] for task in calls} == {"Completed"}
    assert all(task["start_time"] < task["end_time"] for task in calls)
    artifacts = {artifact["key"]: artifact for artifact in api.of_run("artifacts", run["id"])}
    ranked = [row["founder"] for row in table(folder / "portfolio_report.csv")]
    assert sorted(artifacts) == [
        *(f"memo-{place}-{name}" for place, name in enumerate(ranked, 1)),
        "portfolio",
        *(f"progress-{name}" for name in CHAT_PAIR),
    ]
    assert (folder / "report.html").as_uri() in artifacts["portfolio"]["description"]
    assert artifacts["progress-gemini"]["data"] == 100


def test_of_three_missed_nights_one_runs_past_a_bad_key_and_a_retry_finishes_it(studio, api):
    configure(studio, TRIO)
    studio.server.fault = lambda call: "bad_key" if call.provider == "third" else None
    nightly, now = api.deployment(NIGHTLY)["id"], datetime.now(UTC)
    days = {"start_time": (now - timedelta(days=3)).isoformat(), "end_time": now.isoformat()}
    api.post(f"/deployments/{nightly}/schedule", **days)

    nights = {
        run["id"]: api.ending(run["id"])
        for run in api.runs_of(NIGHTLY)
        if run["expected_start_time"] < days["end_time"]
    }

    assert sorted(state["type"] for state in nights.values()) == ["CANCELLED", "CANCELLED", "FAILED"]
    [night] = [run_id for run_id, state in nights.items() if state["name"] == "Partial"]
    assert "third was retired" in digest(studio, "run partial")
    folder = folder_of_flow_run(studio.out, night)
    assert len(records(folder, "stage3_pitches.jsonl")) == 2

    studio.server.fault = None
    api.retry(night)

    assert api.ending(night)["name"] == "Completed"
    assert list(studio.out.glob(f"run_*-{night[-8:]}")) == [folder]
    assert len(records(folder, "stage3_pitches.jsonl")) == 3
    assert repeated(studio) == 0
    bars = [artifact["data"] for artifact in api.of_run("artifacts", night) if artifact["type"] == "progress"]
    assert bars == [100] * 3


def test_a_crashed_run_is_resumed_and_pays_again_only_for_the_calls_in_flight(studio, api):
    studio.server.latency = pitches = Hold(lambda call: call.step == "pitch")
    run = api.start(ON_DEMAND, sector_focus="roofers")
    pitches.wait_for(2)
    folder = folder_of_flow_run(studio.out, run)
    [process] = [
        child
        for child in psutil.Process(studio.worker.pid).children()
        if str(child.pid) == api.run(run)["infrastructure_pid"]
    ]
    process.kill()
    pitches.let_go()

    assert api.ending(run)["name"] == "Completed"
    assert "1 of at most 3" in digest(studio, "run crashed")
    assert repeated(studio) == len(pitches.held)
    assert manifest(folder)["status"] == "complete"
    assert api.unfinished_subflows(run) == []


def test_a_preflight_refusal_is_a_state_of_its_own_and_sends_a_digest(studio, api):
    studio.server.fault = lambda call: "bad_key" if call.provider == "gemini" else None

    state = call_here(api)

    assert (state.name, studio.calls()) == ("Refused", [])
    assert "gemini" in digest(studio, "run refused")


def test_a_failed_run_sends_a_digest(studio, api):
    studio.server.fault = lambda call: "refusal" if call.step == "ideas" else None

    assert call_here(api).name == "Failed"
    assert "No venture was ranked" in digest(studio, "run failed")


def test_a_flow_that_breaks_sends_a_digest_without_the_error_text(studio, api, monkeypatch):
    def broken(*_):
        raise RuntimeError("a private detail")

    monkeypatch.setattr("incubator.hosting.top_flow.resolve", broken)

    assert call_here(api).name == "Failed"
    assert "private" not in digest(studio, "run failed")


def test_the_ui_shows_a_wait_to_retry_and_work_that_is_unfinished(studio, api):
    def fault(call):
        if (call.step, call.provider) == ("ideas", "gemini") and not any(c.fault for c in studio.calls()):
            return Fault("rate_limit", retry_after=1)
        return "refusal" if (call.step, call.provider) == ("pitch", "gemini") else None

    studio.server.fault = fault
    run = call_here(api).state_details.flow_run_id

    stages = {stage["name"]: stage for stage in api.subflows(str(run))}
    assert {name for name, stage in stages.items() if stage["state_name"] != "Completed"} == {"gemini: pitch"}
    assert "The model refused" in stages["gemini: pitch"]["state"]["message"]

    def endings(run_id):
        return {task["name"]: task for task in api.of_run("task_runs", run_id) if task["end_time"]}

    ventures = eventually(lambda: (tasks := endings(str(run))).get("gemini: venture") and tasks)
    assert [ventures[f"{name}: venture"]["state_name"] for name in CHAT_PAIR] == ["Completed", "Unfinished"]
    waiter = endings(stages["ideate"]["id"])["ideas by gemini"]
    assert "Retrying" in {state["name"] for state in api.get(f"/task_run_states/?task_run_id={waiter['id']}")}


def test_a_run_that_its_budget_stopped_is_not_told_to_retry(studio, api):
    state = call_here(api, budget=0.03)

    assert (state.name, "retry" in state.message) == ("Partial", False)
    folder, budget = re.search(r"--resume (\S+) --budget (\d+)", state.message).groups()
    assert call_here(api, resume_dir=folder, budget=budget).name == "Completed"


def test_a_block_that_fails_to_send_is_reported(studio, api):
    from prefect.blocks.notifications import SlackWebhook

    from incubator.hosting.notify import notify
    from incubator.report.digest import Digest

    with socket.create_server(("127.0.0.1", 0)) as unused:
        nowhere = f"json://127.0.0.1:{unused.getsockname()[1]}"
    with in_this_process(api.url):
        SlackWebhook(url=nowhere).save("nowhere")
        [problem] = notify(lambda: Digest("title", "body"), "slack-webhook/nowhere")
    assert "not sent through the block" in problem


def test_sectors_take_turns(studio, api):
    studio.server.fault = lambda call: "refusal" if call.step == "ideas" else None
    for _ in range(3):
        call_here(api, sectors=["water", "steel"], out="turns", skip_preflight=True)

    folders = sorted((studio.folder / "turns").glob("run_*"))
    assert [manifest(f)["settings"]["pipeline"]["sector_focus"] for f in folders] == [
        "water",
        "steel",
        "water",
    ]


@pytest.fixture
def unserved(api):
    """Makes runs of a deployment that no worker serves, so that their states are the test's to set."""
    flow = api.post("/flows/", name="unserved")["id"]
    deployment = api.post("/deployments/", name=os.urandom(4).hex(), flow_id=flow)["id"]
    return lambda **run: api.post(f"/deployments/{deployment}/create_flow_run", **run)["id"]


def rescue(api, run):
    with in_this_process(api.url):
        from incubator.flows.rescue import rescue_flow

        rescue_flow(f"prefect.flow-run.{run}")
    return api.run(run)["state_name"]


def test_a_run_that_keeps_dying_is_resumed_three_times(studio, api, unserved):
    run, outcomes = unserved(), []
    for _ in range(4):
        api.set_state(run, "RUNNING", "Running")
        outcomes.append(rescue(api, run))

    assert outcomes == ["Rescued"] * 3 + ["Abandoned"]
    assert "not resumed again" in studio.received[-1][2]
    assert rescue(api, run) == "Abandoned"


def test_a_crash_that_is_reported_twice_takes_one_resume_and_one_digest(studio, api, unserved):
    run = unserved(state={"type": "RUNNING"})
    for _ in range(2):
        api.set_state(run, "CRASHED", "Crashed")
        assert rescue(api, run) == "Rescued"

    assert "1 of at most 3" in api.run(run)["state"]["message"]
    assert len([path for path, _, _ in studio.received if path == "/url"]) == 1


def test_a_silent_run_is_left_alone_if_it_lives_and_not_resumed_if_it_was_cancelled(studio, api, unserved):
    from incubator.hosting.run_lock import holding_run_lock

    run = unserved(state={"type": "RUNNING"})
    with holding_run_lock("out", UUID(run)):
        assert rescue(api, run) == "Running"
    api.cancel(run)

    assert rescue(api, run) == "Cancelled"
    assert studio.received == []


def test_the_double_of_a_live_run_waits_and_then_finds_the_work_done(studio, api, unserved):
    from prefect import get_client
    from prefect.flow_engine import run_flow
    from prefect.settings import temporary_settings

    from incubator.flows.pipeline import incubator_flow

    run = unserved(parameters={"sector_focus": "doubles"}, state={"type": "PENDING"})
    studio.server.latency = plans = Hold(lambda call: call.step == "plan")

    def attempt():
        with temporary_settings(client_settings(api.url)):
            run_flow(incubator_flow, get_client(sync_client=True).read_flow_run(run), return_type="state")

    first, double = threading.Thread(target=attempt), threading.Thread(target=attempt)
    with in_this_process(api.url):
        first.start()
        plans.wait_for(2)
        api.retry(run)
        double.start()
        eventually(lambda: "still at work" in api.log(run))
        plans.let_go()
        first.join()
        double.join()

    assert "FAILED" not in {state["type"] for state in api.get(f"/flow_run_states/?flow_run_id={run}")}
    assert (api.run(run)["state_name"], repeated(studio)) == ("Completed", 0)
    digest(studio, "run complete")


def test_a_missed_night_gives_way_to_a_later_one_that_is_due(studio, api):
    from prefect.client.schemas.objects import FlowRun

    from incubator.hosting.deployed import is_superseded

    flow, now = api.post("/flows/", name="unserved")["id"], datetime.now(UTC)
    daily = [{"schedule": {"cron": "0 2 * * *"}}]
    deployment = api.post("/deployments/", name="daily", flow_id=flow, schedules=daily)["id"]
    days = {"start_time": (now - timedelta(days=3)).isoformat(), "end_time": now.isoformat()}
    api.post(f"/deployments/{deployment}/schedule", **days)
    nights = [FlowRun.model_validate(run) for run in api.runs_of("unserved/daily")[:3]]

    with in_this_process(api.url):
        assert [is_superseded(night) for night in nights] == [True, True, False]


def test_every_field_of_every_form_is_described_and_cohorts_take_every_option(studio, api):
    from incubator.hosting.runner import HEARTBEAT_SECONDS

    for stored in api.post("/deployments/filter", work_pools={"name": {"any_": ["incubator"]}}):
        assert stored["job_variables"]["env"]["PREFECT_FLOWS_HEARTBEAT_FREQUENCY"] == str(HEARTBEAT_SECONDS)
        assert all(
            field["description"] for field in stored["parameter_openapi_schema"]["properties"].values()
        )
    run, cohorts = (
        api.deployment(name)["parameter_openapi_schema"]["properties"].keys()
        for name in (ON_DEMAND, "incubator-cohorts/cohorts")
    )
    assert set(inspect.signature(run_pipeline).parameters) - {"emit"} <= run < cohorts


def test_no_key_is_in_prefects_database_or_logs(studio, api):
    studio.server.fault = lambda call: "bad_key"
    assert call_here(api).name == "Refused"

    files = [*studio.cluster.home.glob("prefect.db*"), *studio.folder.glob("*.log")]
    everything = b"".join(path.read_bytes() for path in files)
    assert b"loopback-gemini" in everything
    assert not re.search(rb"sk-loopback|json://", everything)
