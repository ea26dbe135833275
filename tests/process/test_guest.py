"""`run_pipeline` inside someone else's program, and a bug of ours."""

import json
import logging
import os
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from incubator import run_pipeline
from incubator.hosting.locate import find_server, wait_for
from tests.support.night import PAIR, TINY, only_run, repeated
from tests.support.process import Meeting
from tests.support.studio import manifest


def test_overlapping_runs_leave_the_hosts_logs_and_prefect_as_they_were(studio):
    from prefect import task_engine

    studio.configure(PAIR, **TINY)
    heard, both = [], Meeting(4)
    handler = logging.Handler()
    handler.emit = lambda record: heard.append(record.getMessage())
    before = dict(vars(task_engine))
    studio.server.fault = lambda call: both.attend() if call.step == "ideas" else None

    def run(name):
        return run_pipeline(out=name, emit=lambda e: e.type == "run_finished" and logging.error(name))

    logging.getLogger().addHandler(handler)
    try:
        with ThreadPoolExecutor(2) as pool:
            folders = list(pool.map(run, ["first", "second"]))
        logging.getLogger("prefect.engine").error("the host's task")
    finally:
        logging.getLogger().removeHandler(handler)

    assert both.met
    assert [manifest(folder)["status"] for folder in folders] == ["complete"] * 2
    assert sorted(heard) == ["first", "second", "the host's task"]
    assert (handler.filters, vars(task_engine)) == ([], before)


def test_inside_a_hosts_flow_it_is_a_subflow_on_the_server_that_prefect_toml_names(studio):
    studio.configure(PAIR, **TINY)
    server = find_server(print)
    assert wait_for(server) is None
    (studio.folder / "prefect.toml").write_text(
        f'[api]\nurl = "{server.api_url}"\nauth_string = "{server.auth}"\n'
    )
    host = """
        import logging
        logging.basicConfig(filename="host.log", filemode="w", format="%(message)s")
        from incubator import run_pipeline

        plain = run_pipeline()
        logging.error("still heard")
        from prefect import flow, get_client, task
        from prefect.runtime import flow_run

        @flow
        def nightly():
            print(plain, task(run_pipeline)(), flow_run.id, sep="\\n")

        nightly()
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(host)], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    runs = [json.loads(path.read_bytes()) for path in sorted(studio.out.glob("run_*/run.json"))]
    assert [(run["status"], bool(run["flow_run_id"])) for run in runs] == [("complete", True)] * 2
    assert "still heard" in (studio.folder / "host.log").read_text()
    asked = {"flow_runs": {"parent_flow_run_id": {"any_": [done.stdout.split()[-1]]}}}
    children = httpx.post(
        f"{server.api_url}/flow_runs/filter", json=asked, auth=tuple(server.auth.split(":"))
    )
    assert [child["id"] for child in children.json()] == [runs[1]["flow_run_id"]]


def test_a_proxy_is_not_asked_for_the_private_server(studio):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        os.environ["HTTP_PROXY"] = f"http://127.0.0.1:{unused.getsockname()[1]}"
    assert manifest(studio.run(use_mock=True, **TINY))["status"] == "complete"


@pytest.mark.parametrize(
    "broken", ["incubator.calls.attempt.Attempts.attempt", "incubator.tasks.investor.decide"]
)
def test_a_bug_raises_and_is_never_listed_as_a_missing_call(studio, monkeypatch, broken):
    studio.configure(PAIR, **TINY)
    with monkeypatch.context() as patch:
        patch.setattr(broken, lambda *_: len(1))
        with pytest.raises(TypeError, match="has no len"):
            studio.run()

    run = manifest(only_run(studio))
    assert (run["status"], run["stop_reason"]) == ("partial", "The run was cut short by TypeError.")
    assert [gap for gap in run["missing"] if gap["why"] != run["stop_reason"]] == []
    assert manifest(studio.run(resume_dir=only_run(studio)))["status"] == "complete"
    assert repeated(studio) == 0
