"""The commands, as real processes, using nothing that Windows lacks. `.ci/windows` runs this under Wine."""

import subprocess
import sys
import threading

import httpx
import pytest

from incubator.hosting.served import find_served
from incubator.store.folder import folder_of_flow_run
from tests.support import ROOT
from tests.support.night import TINY, TINY_PAIR_CALLS, Hold, children, is_gone, only_run, repeated, wait_until
from tests.support.prefect_api import Api, eventually
from tests.support.prefect_cluster import CHAT_PAIR
from tests.support.studio import manifest
from tests.unit.test_child import *  # noqa: F403

pytestmark = pytest.mark.timeout(900)

# Wine has no console to press Ctrl-C in, so a file stands for the key.
WITH_CTRL_C = """
import os, signal, threading, time
from incubator.cli import main

def press():
    while not os.path.exists("ctrl-c"):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=press, daemon=True).start()
main()
"""


def succeed(studio, *arguments):
    done = studio.command(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


def test_init_writes_the_deployments(studio):
    succeed(studio, "init")
    assert (studio.folder / "prefect.yaml").read_bytes() == (ROOT / "prefect.yaml").read_bytes()


def test_a_run_and_a_resume_leave_no_process_and_no_temporary_file(studio, monkeypatch):
    (temporary := studio.folder / "temporary").mkdir()
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(temporary))
    studio.configure(("openai", "anthropic"), **TINY, novelty=False)
    studio.server.latency = plans = Hold(lambda call: call.step == "plan")
    with studio.start("run") as process:
        wait_until(lambda: len(plans.held) == 2 or process.poll() is not None)
        assert plans.held, process.communicate()[1]
        family = children(process)
        process.kill()
    plans.let_go()
    wait_until(lambda: all(map(is_gone, family)))

    succeed(studio, "run", "--resume", only_run(studio))

    assert manifest(only_run(studio))["status"] == "complete"
    assert len({call.id for call in studio.calls()}) == TINY_PAIR_CALLS
    assert repeated(studio) <= len(plans.held)
    assert list(temporary.glob("incubator-*")) == []


def test_a_screen_reads_the_decks_that_a_pattern_names(studio):
    studio.configure(CHAT_PAIR)
    succeed(studio, "screen", ROOT / "examples" / "decks" / "*.p*")

    [folder] = studio.out.glob("run_*")
    assert manifest(folder)["status"] == "complete"
    assert any("Frostledger" in call.user for call in studio.calls())


def test_serve_runs_a_deployment_links_its_report_and_saves_the_calls_in_flight_on_ctrl_c(studio):
    studio.configure(CHAT_PAIR, **TINY, novelty=False)
    studio.server.latency = plans = Hold(lambda call: call.step == "plan")
    command = [sys.executable, "-c", WITH_CTRL_C, "serve", "--port", "0"]
    said = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as serve:
        try:
            threading.Thread(target=said.extend, args=(serve.stdout,), daemon=True).start()
            wait_until(lambda: "Serving at" in "".join(said) or serve.poll() is not None)
            assert serve.poll() is None, said
            served = find_served()
            api = Api(served.api_url, served.auth)
            stopped = api.start("incubator/on-demand")
            plans.wait_for(2)
            studio.server.latency = 0
            whole = api.start("incubator/on-demand", sector_focus="roofers")
            assert api.ending(whole)["name"] == "Completed"
            report = folder_of_flow_run(studio.out, whole) / "report.html"
            link = f"{served.url}/reports/{report.as_uri().removeprefix('file:///')}"
            assert link in str(api.of_run("artifacts", whole))
            assert api.client.get(link).content == report.read_bytes()
            assert httpx.get(link).status_code == 401
            folder, family = folder_of_flow_run(studio.out, stopped), children(serve)
            (studio.folder / "ctrl-c").touch()
            eventually(lambda: manifest(folder)["stop_reason"])
        finally:
            (studio.folder / "ctrl-c").touch()
            plans.let_go()
            serve.wait()

    assert (serve.returncode, "Traceback" in "".join(said)) == (0, False), "".join(said)
    assert len(list(folder.glob("stage2_*_plan_v0.jsonl"))) == 2
    wait_until(lambda: all(map(is_gone, family)))
