"""`incubator serve`, as a real process in a folder with no prefect.yaml."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from incubator.hosting.start_server import served_url
from incubator.store.folder import folder_of_flow_run
from tests.support.browser import chromium
from tests.support.night import TINY, Hold, children, is_gone, repeated, started
from tests.support.prefect_api import Api, digests, eventually
from tests.support.prefect_cluster import CHAT_PAIR, kill_tree
from tests.support.process import shared_studio
from tests.support.studio import manifest

pytestmark = pytest.mark.xdist_group("serve")

# It never falls due during a test, short of one on a leap day at this minute.
FLAGS = ("--port", "0", "--cron", "7 3 29 2 *", "--timezone", "Europe/Berlin", "--sector", "water")
USERS_PROFILE = 'active = "mine"\n[profiles.mine]\nPREFECT_LOGGING_LEVEL = "INFO"\n'


@contextmanager
def serving(studio):
    log = studio.folder / "serve.log"
    with log.open("wb") as output:
        command = [sys.executable, "-m", "incubator", "serve", *FLAGS]
        process = subprocess.Popen(command, cwd=studio.folder, stdout=output, stderr=output)
    try:
        eventually(lambda: process.poll() is not None or "Serving at" in log.read_text())
        assert process.poll() is None, log.read_text()
        process.api, process.log = Api(served_url()), log
        yield process
    finally:
        if process.poll() is None:
            kill_tree(process.pid)
        process.wait()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One key is in the environment, and the other in a `.env` that Windows saved."""
    with shared_studio(tmp_path_factory) as studio, digests() as (host, studio.received):
        studio.configure(CHAT_PAIR, **TINY)
        dotenv = f"LOOPBACK_GEMINI_KEY={os.environ.pop('LOOPBACK_GEMINI_KEY')}\r\nINCUBATOR_NOTIFY_URL=json://{host}\r\n"
        (studio.folder / ".env").write_bytes(dotenv.encode("utf-16"))
        studio.users_home = tmp_path_factory.mktemp("users-prefect")
        (studio.users_home / "profiles.toml").write_text(USERS_PROFILE)
        os.environ["INCUBATOR_HOME"] = str(tmp_path_factory.mktemp("incubator home"))
        os.environ["PREFECT_HOME"] = str(studio.users_home)
        with serving(studio) as studio.serve:
            yield studio


@pytest.fixture
def served(site):
    site.server.calls.clear()
    site.received.clear()
    return site


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (("--cron", "every night"), '"0 2 * * *" is 02:00'),
        (("--cron", "61 2 * * *"), '"0 2 * * *" is 02:00'),
        (("--timezone", "Mars/Olympus"), "such as Europe/Berlin"),
        (("--config", "missing.yaml"), "missing.yaml"),
    ],
)
def test_bad_flags_are_refused_with_the_fix(studio, flags, fix):
    done = studio.command("serve", "--use-mock", "--port", 0, *flags)

    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert fix in done.stderr


def test_a_busy_port_is_refused(studio, monkeypatch):
    monkeypatch.setenv("INCUBATOR_HOME", str(studio.folder / "home"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = studio.command("serve", "--use-mock", "--port", taken.getsockname()[1])

    assert done.returncode == 2
    assert "Choose another with --port" in done.stderr


def test_it_serves_the_ui_and_the_schedule_and_keeps_to_itself(served):
    api = served.serve.api
    nightly = api.deployment("incubator/nightly")
    [server] = [child for child in children(served.serve) if "incubator.hosting.ui_server" in child.cmdline()]

    assert "in the time zone Europe/Berlin" in served.serve.log.read_text()
    assert nightly["schedules"][0]["schedule"]["timezone"] == "Europe/Berlin"
    assert nightly["parameters"]["sectors"] == ["water"]
    assert "<html" in httpx.get(api.url.replace("/api", "/v2/")).text
    assert {each.laddr.ip for each in server.net_connections() if each.status == psutil.CONN_LISTEN} == {
        "127.0.0.1"
    }
    assert "sk-loopback" not in str(server.environ())
    assert api.get("/admin/settings")["server"]["analytics_enabled"] is False
    assert [path.read_text() for path in served.users_home.iterdir()] == [USERS_PROFILE]


def test_other_web_sites_cannot_use_the_api(served):
    health = f"{served.serve.api.url}/health"

    assert (
        "access-control-allow-origin"
        not in httpx.get(health, headers={"origin": "https://a.example"}).headers
    )
    assert httpx.get(health, headers={"host": "a.example"}).status_code == 400


def test_a_second_serve_is_refused_and_leaves_the_first_alone(served):
    done = served.command("serve", "--port", 0)

    assert done.returncode == 2
    assert f"already running at {served.serve.api.url.removesuffix('/api')}" in done.stderr
    assert served_url() == served.serve.api.url


def test_a_plain_run_shows_in_the_ui_and_can_be_cancelled_there(served):
    api = served.serve.api
    served.server.latency = plans = Hold(lambda call: call.step == "plan")
    with started(served, "--out", "plain") as process:
        plans.wait_for(2)
        [folder], before = (served.folder / "plain").glob("run_*"), len(served.calls())
        run = manifest(folder)["flow_run_id"]
        [build] = [stage["id"] for stage in api.subflows(run) if stage["name"] == "gemini: build"]
        [plan] = eventually(lambda: api.of_run("task_runs", build))
        assert plan["state_name"] == "Running"
        api.cancel(run)
        eventually(lambda: manifest(folder)["stop_reason"])
        plans.let_go()
        errors = process.communicate()[1]

    assert (process.returncode, api.run(run)["state_name"]) == (3, "Cancelled")
    tags = eventually(lambda: api.get(f"/task_runs/{plan['id']}")["tags"])
    assert sorted(tags) == ["founder:gemini", "provider:gemini"]
    assert f"{api.url.removesuffix('/api')}/v2/runs/flow-run/{run}" in errors
    assert f"incubator run --resume {folder}" in errors
    assert len(served.calls()) == before
    assert len(list(folder.glob("stage2_*_plan_v0.jsonl"))) == 2
    assert api.unfinished_subflows(run) == []


@pytest.fixture(scope="module")
def page(site):
    with chromium() as browser:
        yield browser.new_page(base_url=site.serve.api.url.replace("/api", "/v2/"))


def press(page, run, button):
    page.goto(f"runs/flow-run/{run}")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name=button).click()
    page.locator("[role=dialog], [role=alertdialog]").get_by_role(
        "button", name=re.compile(f"{button}|Confirm")
    ).last.click()


def test_a_cancel_and_a_retry_leave_one_of_each_card_and_a_link_to_the_report(served, page):
    api = served.serve.api
    served.server.latency = decisions = Hold(lambda call: call.step == "decision")
    served.configure(CHAT_PAIR, **TINY, concurrency=1)
    run = api.start("incubator/on-demand")
    decisions.wait_for(1)
    folder = folder_of_flow_run(served.out, run)
    served.configure(CHAT_PAIR, **TINY)
    before = len(served.calls())
    press(page, run, "Cancel")
    eventually(lambda: manifest(folder)["stop_reason"])
    decisions.let_go()
    assert (api.ending(run)["name"], len(served.calls())) == ("Cancelled", before)
    assert (api.unfinished_subflows(run), f"incubator run --resume {folder}" in api.log(run)) == ([], True)
    eventually(lambda: f"Cancelled flow run '{api.run(run)['name']}'" in served.serve.log.read_text())

    press(page, run, "Retry")
    eventually(lambda: api.run(run)["state_name"] == "Completed")

    page.goto(f"runs/flow-run/{run}?tab=Artifacts")
    link = page.get_by_role("link", name="Open the report", exact=True).get_attribute("href")
    shown = re.findall(r"^(?:portfolio|memo-\d)", page.get_by_role("tabpanel").inner_text(), re.MULTILINE)
    assert sorted(shown) == ["memo-1", "memo-2", "portfolio"]
    assert httpx.get(link).content == (folder / "report.html").read_bytes()


def test_a_schedule_that_was_edited_in_the_ui_keeps_its_sector_and_can_be_paused(served, page):
    api = served.serve.api
    nightly = api.deployment("incubator/nightly")
    with_budget = {"parameters": nightly["parameters"] | {"budget": 3}}
    httpx.patch(f"{api.url}/deployments/{nightly['id']}", json=with_budget).raise_for_status()
    page.goto(f"deployments/deployment/{nightly['id']}")
    page.get_by_role("complementary").get_by_role("button", name="Open menu").click()
    page.get_by_role("menuitem", name="Edit").click()
    page.get_by_role("textbox", name="Value").fill("9 3 29 2 *")
    page.get_by_role("button", name="Save").click()
    eventually(lambda: "sectors" in api.deployment("incubator/nightly")["schedules"][0]["parameters"])

    served.server.latency = plans = Hold(lambda call: call.step == "plan")
    api.post(
        f"/deployments/{nightly['id']}/schedule",
        start_time="2024-02-28T00:00:00Z",
        end_time="2024-03-01T00:00:00Z",
    )
    plans.wait_for(2)
    run, before = api.runs_of("incubator/nightly")[0]["id"], len(served.calls())
    folder = folder_of_flow_run(served.out, run)
    asked = manifest(folder)["settings"]["pipeline"]
    assert (asked["sector_focus"], asked["budget"]) == ("water", 3)

    press(page, run, "Pause")
    eventually(lambda: manifest(folder)["stop_reason"])
    plans.let_go()
    eventually(lambda: (folder / "report.html").exists() and not api.unfinished_subflows(run))
    assert (api.run(run)["state_name"], len(served.calls())) == ("Suspended", before)


def test_cancelling_cohorts_cancels_them_and_a_retry_finds_them_again(served):
    api = served.serve.api
    (served.folder / "seed.md").write_text("We back tools for roofers.")
    served.server.latency = plans = Hold(lambda call: call.step == "plan")
    cancelled = served.serve.log.read_text().count("Cancelled flow run")
    parent = api.start(
        "incubator-cohorts/cohorts", sectors=["oil & gas"], theses=["seed.md"], at_once=1, budget=3
    )
    plans.wait_for(2)
    [first], before = api.subflows(parent), len(served.calls())
    folder = folder_of_flow_run(served.out, first["id"])

    api.cancel(parent)
    eventually(lambda: manifest(folder)["stop_reason"])
    plans.let_go()

    assert [api.ending(run)["name"] for run in (parent, first["id"])] == ["Cancelled"] * 2
    eventually(lambda: served.serve.log.read_text().count("Cancelled flow run") == cancelled + 2)
    assert len(served.calls()) == before
    assert api.unfinished_subflows(first["id"]) == []

    api.retry(parent)

    assert api.ending(parent)["name"] == "Completed"
    assert [run["state_name"] for run in api.subflows(parent)] == ["Completed"] * 2
    assert repeated(served) == 0
    assert manifest(folder)["settings"]["pipeline"]["budget"] == 3
    assert [title for _, title, _ in served.received] == [
        f"Incubator cohorts: {complete} of 2 complete" for complete in (0, 2)
    ]
    [digest] = served.out.glob("cohorts_*.md")
    assert re.findall("^## (.*)", digest.read_text(), re.MULTILINE) == [
        "oil &amp; gas: Completed",
        "seed.md: Completed",
    ]
    assert "cohorts" in {artifact["key"] for artifact in api.of_run("artifacts", parent)}


def test_ctrl_c_stops_runs_cleanly_a_restart_keeps_the_history_and_kill_9_leaves_no_server(served):
    served.server.latency = plans = Hold(lambda call: call.step == "plan")
    run = served.serve.api.start("incubator/nightly")
    plans.wait_for(2)
    folder, before, family = folder_of_flow_run(served.out, run), len(served.calls()), children(served.serve)

    served.serve.send_signal(signal.SIGINT)
    eventually(lambda: manifest(folder)["stop_reason"])
    plans.let_go()

    assert served.serve.wait() == 0
    assert "FailedRun" not in served.serve.log.read_text()
    assert all(map(is_gone, family))
    assert served_url() is None
    assert len(served.calls()) == before
    assert len(list(folder.glob("stage2_*_plan_v0.jsonl"))) == 2

    with serving(served) as again:
        nightly, family = again.api.deployment("incubator/nightly"), children(again)
        assert again.api.run(run)["state_name"] == "Partial"
        assert (nightly["paused"], [each["active"] for each in nightly["schedules"]]) == (False, [True])

        again.kill()

        eventually(lambda: all(map(is_gone, family)))
    assert served_url() is None


def test_a_second_ctrl_c_gives_up_the_calls_in_flight(studio, monkeypatch):
    monkeypatch.setenv("INCUBATOR_HOME", str(studio.folder / "home"))
    studio.configure(CHAT_PAIR, **TINY)
    studio.server.latency = plans = Hold(lambda call: call.step == "plan")
    with serving(studio) as serve:
        run = serve.api.start("incubator/on-demand")
        plans.wait_for(2)
        family = children(serve)

        eventually(lambda: serve.send_signal(signal.SIGINT) or serve.poll() is not None)
        plans.let_go()

    assert serve.returncode == 0
    assert all(map(is_gone, family))
    assert list(folder_of_flow_run(studio.out, run).glob("stage2_*_plan_v0.jsonl")) == []
