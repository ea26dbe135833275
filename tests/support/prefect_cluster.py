"""A Prefect server and workers, set up with the commands of docs/deployment.md."""

import os
import re
import socket
import subprocess
import sys
from contextlib import chdir, contextmanager, suppress

import psutil

from incubator.cli.serve import init
from incubator.hosting.start_server import is_up
from tests.support import ROOT
from tests.support.prefect_api import Api, eventually

# One protocol, so that each run imports one SDK.
CHAT_PAIR = ("deepseek", "gemini")


def documented_settings():
    """The server's settings, exactly as the manual gives them."""
    text = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
    return dict(re.findall(r'^export (PREFECT_SERVER_\w+)="?([^"\n]+)"?$', text, re.MULTILINE))


AUTH = documented_settings()["PREFECT_SERVER_API_AUTH_STRING"]


def client_settings(api_url):
    return {"PREFECT_API_URL": api_url, "PREFECT_API_AUTH_STRING": AUTH}


def kill_tree(pid):
    """kill -9 for a process and all that it started, with none left time to notice."""
    with suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        top.suspend()
        for process in (*top.children(recursive=True), top):
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "prefect-home"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.api = Api(f"http://127.0.0.1:{self.port}/api", AUTH)
        self.started = []

    def prefect(self, *arguments):
        done = self._start(arguments, {}, subprocess.PIPE)
        output = done.communicate()[0].decode()
        assert done.returncode == 0, output
        return output

    def background(self, name, *arguments, **environment):
        with (self.folder / f"{name}.log").open("wb") as log:
            return self._start(arguments, environment, log)

    def worker(self, name, *arguments):
        start = ("worker", "start", "--pool", "incubator", "--name", name, *arguments)
        return self.background(name, *start, PREFECT_WORKER_QUERY_SECONDS="2")

    def _start(self, arguments, environment, output):
        own = {"PREFECT_HOME": str(self.home)} | client_settings(self.api.url)
        process = subprocess.Popen(
            [sys.executable, "-m", "prefect", *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | own | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        self.started.append(process)
        return process


@contextmanager
def deployed(folder, database_url=None):
    """Yields a cluster with the deployments registered, and no worker yet."""
    cluster = Cluster(folder)
    cluster.home.mkdir()
    with chdir(folder):
        init()
    settings = {
        name: value.replace("$PREFECT_HOME", str(cluster.home))
        for name, value in documented_settings().items()
    }
    if database_url:
        settings["PREFECT_SERVER_DATABASE_CONNECTION_URL"] = database_url.replace("://", "+asyncpg://", 1)
    try:
        server = cluster.background(
            "server", "server", "start", "--no-ui", "--port", cluster.port, **settings
        )
        eventually(lambda: server.poll() is not None or is_up(cluster.api.url))
        assert server.poll() is None, (folder / "server.log").read_text()
        cluster.prefect("work-pool", "create", "incubator", "--type", "process")
        cluster.prefect("--no-prompt", "deploy", "--all")
        # The real schedule would start a run of its own in a test that passes its hour.
        cluster.api.post(f"/deployments/{cluster.api.deployment('incubator/nightly')['id']}/pause_deployment")
        yield cluster
    finally:
        for process in reversed(cluster.started):
            if process.poll() is None:
                kill_tree(process.pid)
            process.wait()


@contextmanager
def in_this_process(api_url):
    """For calling a flow here, which saves the seconds that a worker takes to start a process."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import temporary_settings

    with temporary_settings(client_settings(api_url)):
        try:
            yield
        finally:
            EventsWorker.drain_all()
            APILogWorker.drain_all()
