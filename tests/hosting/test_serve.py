"""`incubator serve`, as a real process in a folder with no prefect.yaml."""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from incubator.hosting.served import find_served
from incubator.report.answers import answers_on
from incubator.store.folder import folder_of_flow_run
from incubator.store.home import home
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
        process.served, process.log = find_served(), log
        process.api = Api(process.served.api_url, process.served.auth)
        process.link = re.search(r"logs a browser in: (\S+)", log.read_text())[1]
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
    [server] = [child for child in children(served.serve) if "incubator.web.server" in child.cmdline()]

    assert "in the time zone Europe/Berlin" in served.serve.log.read_text()
    assert nightly["schedules"][0]["schedule"]["timezone"] == "Europe/Berlin"
    assert nightly["parameters"]["sectors"] == ["water"]
    assert "<html" in api.client.get(api.url.replace("/api", "/v2/")).text
    assert {each.laddr.ip for each in server.net_connections() if each.status == psutil.CONN_LISTEN} == {
        "127.0.0.1"
    }
    assert "sk-loopback" not in str(server.environ())
    assert api.get("/admin/settings")["server"]["analytics_enabled"] is False
    assert [path.read_text() for path in served.users_home.iterdir()] == [USERS_PROFILE]


def test_nothing_answers_without_the_login_or_to_another_site(served):
    api, foreign = served.serve.api, {"origin": "https://a.example"}
    start = f"{api.url}/deployments/{api.deployment('incubator/on-demand')['id']}/create_flow_run"

    assert httpx.post(start, content="{}").status_code == 401
    assert api.client.post(start, content="{}", headers=foreign).status_code == 403
    assert httpx.get(api.url.replace("/api", "/v2/")).status_code == 401
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"{api.url.replace('http', 'ws')}/events/out", proxy=None)


def test_prefects_command_runs_with_what_is_printed_and_the_login_is_kept_nowhere_else(served):
    printed = re.search("For the prefect command: (.*)", served.serve.log.read_text())[1]
    variables = dict(word.split("=", 1) for word in shlex.split(printed))
    command = [sys.executable, "-m", "prefect", "deployment", "run", "incubator/on-demand", "--watch"]
    variables["PREFECT_HOME"] = str(served.folder / "client")
    done = subprocess.run(command, cwd=served.users_home, env=os.environ | variables, capture_output=True)

    assert done.returncode == 0, done.stdout + done.stderr
    secret = served.serve.served.auth.partition(":")[2]
    files = [path for top in (home(), served.folder) for path in top.rglob("*") if path.is_file()]
    holders = {
        path.name: path.stat().st_mode & 0o777 for path in files if secret.encode() in path.read_bytes()
    }
    assert holders == {"serve.json": 0o600, "login.toml": 0o600}
    assert secret not in str([child.cmdline() for child in children(served.serve) if not is_gone(child)])
    assert secret not in str(served.serve.api.get("/admin/settings"))
    assert [path.stat().st_mode & 0o077 for path in (served.serve.log, served.out)] == [0, 0]


def test_a_second_serve_is_refused_and_leaves_the_first_alone(served):
    done = served.command("serve", "--port", 0)

    assert done.returncode == 2
    assert f"already running at {served.serve.link} " in done.stderr
    assert find_served() == served.serve.served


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


def test_a_pause_that_times_out_says_how_to_finish_and_a_build_that_it_cut_short_is_unfinished(served):
    api = served.serve.api
    served.server.latency = reviews = Hold(lambda call: call.step == "review")
    with started(served, "--out", "paused") as process:
        reviews.wait_for(2)
        [folder] = (served.folder / "paused").glob("run_*")
        run = manifest(folder)["flow_run_id"]
        pause = {"type": "PAUSED", "state_details": {"pause_timeout": "2020-01-01T00:00:00Z"}}
        api.post(f"/flow_runs/{run}/set_state", state=pause)
        eventually(lambda: manifest(folder)["stop_reason"])
        reviews.let_go()
        process.communicate()

    state = api.run(run)["state"]
    builds = [stage["state_name"] for stage in api.subflows(run) if stage["name"].endswith("build")]
    assert (state["name"], builds) == ("Partial", ["Unfinished"] * 2)
    assert f"--resume {folder}" in state["message"]


@pytest.fixture(scope="module")
def page(site):
    with chromium() as browser:
        page = browser.new_page(base_url=site.serve.api.url.replace("/api", "/v2/"))
        page.goto(site.serve.link)
        yield page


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
    assert page.goto(link).body() == (folder / "report.html").read_bytes()


def test_a_schedule_that_was_edited_in_the_ui_keeps_its_sector_and_can_be_paused(served, page):
    api = served.serve.api
    nightly = api.deployment("incubator/nightly")
    with_budget = {"parameters": nightly["parameters"] | {"budget": 3}}
    api.client.patch(f"{api.url}/deployments/{nightly['id']}", json=with_budget).raise_for_status()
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
    eventually(lambda: "Resume" in (api.run(run)["state"]["message"] or ""))
    assert api.run(run)["state"]["state_details"]["pause_timeout"] is None


def test_a_form_says_what_it_needs_and_a_refusal_names_its_fields(served, page):
    api = served.serve.api
    develop = api.deployment("incubator-develop/on-demand")
    assert develop["parameter_openapi_schema"]["required"] == ["run_dir", "venture"]
    assert "path of a file" in develop["parameter_openapi_schema"]["properties"]["thesis"]["description"]

    page.goto(f"deployments/deployment/{develop['id']}/run")
    assert "Optional" not in page.locator("label", has_text="run_dir").inner_text()
    assert "Optional" in page.locator("label", has_text="resume_dir").inner_text()

    # It may still be started with nothing but a run to finish.
    run = api.start("incubator-develop/on-demand", resume_dir="20200101-none")
    mixed = api.start("incubator/on-demand", mock_latency=1)

    assert "has no run 20200101-none" in api.ending(run)["message"]
    assert (
        api.ending(mixed)["message"] == "mock_latency is for a simulated run. Add use_mock, or leave it out."
    )
    eventually(lambda: "Finished in state" in api.log(mixed))
    assert "Traceback" not in api.log(mixed)


def test_a_deployed_run_starts_from_notes_and_a_deployed_question_is_answered(served):
    api = served.serve.api
    (served.folder / "calls.md").write_text("Roofers lose a day to each quote.")
    run = api.start("incubator/on-demand", notes=["calls.md"])
    assert api.ending(run)["name"] == "Completed"
    assert all("Roofers lose a day" in call.user for call in served.calls("ideas"))
    idea_id = manifest(folder_of_flow_run(served.out, run))["ventures"][0]["idea_id"]

    asked = api.start("incubator-ask/on-demand", name_or_id=idea_id, question="Who pays?")

    assert api.ending(asked)["name"] == "Completed"
    [kept] = answers_on(served.out, idea_id, simulated=False)
    assert kept.answer == served.calls()[-1].answer["answer"]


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
    assert find_served() is None
    assert len(served.calls()) == before
    assert len(list(folder.glob("stage2_*_plan_v0.jsonl"))) == 2

    with serving(served) as again:
        nightly, family = again.api.deployment("incubator/nightly"), children(again)
        assert again.api.run(run)["state_name"] == "Partial"
        assert (nightly["paused"], [each["active"] for each in nightly["schedules"]]) == (False, [True])

        again.kill()

        eventually(lambda: all(map(is_gone, family)))
    assert find_served() is None


def test_a_second_ctrl_c_gives_up_the_calls_in_flight(studio, monkeypatch):
    monkeypatch.setenv("INCUBATOR_HOME", str(studio.folder / "home"))
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", "partner:own-word")
    studio.configure(CHAT_PAIR, **TINY)
    studio.server.latency = plans = Hold(lambda call: call.step == "plan")
    with serving(studio) as serve:
        assert (serve.served.auth, "own-word" in serve.log.read_text()) == ("partner:own-word", False)
        run = serve.api.start("incubator/on-demand")
        plans.wait_for(2)
        family = children(serve)

        eventually(lambda: serve.send_signal(signal.SIGINT) or serve.poll() is not None)
        plans.let_go()

    assert serve.returncode == 0
    assert all(map(is_gone, family))
    assert list(folder_of_flow_run(studio.out, run).glob("stage2_*_plan_v0.jsonl")) == []
