"""A user's working directory, with a config that points at a loopback server."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest
import yaml

from incubator import run_pipeline, screen_deals
from incubator.cli import app
from tests.support.loopback import NAMES, Loopback

SMALL = {"ideas_per_provider": 2, "max_iterations": 1}


class Studio:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.server = Loopback()
        self.events = []

    def __enter__(self):
        self.server.__enter__()
        return self

    def __exit__(self, *exception):
        self.server.__exit__(*exception)

    def configure(
        self, names=NAMES, *, providers=None, roles=None, advisor_roles=None, search=None, **pipeline
    ):
        """Writes pipeline.yaml and sets the keys. All else is as a user has it."""
        config = {
            "providers": self.server.providers(names, **(providers or {})),
            "pipeline": pipeline,
            "roles": roles,
            "advisor_roles": advisor_roles,
            "search": search,
        }
        (self.folder / "pipeline.yaml").write_text(yaml.safe_dump(config))
        os.environ.update(self.server.env(names))

    def run(self, **arguments):
        """In this process, so all tests share one private Prefect server."""
        return run_pipeline(emit=self.events.append, **arguments)

    def screen(self, *paths, **arguments):
        """The server then holds this screen's calls alone."""
        self.server.calls.clear()
        self.events.clear()
        return screen_deals(paths or None, emit=self.events.append, **arguments)

    def said(self):
        return " ".join(event.message for event in self.events if event.type in ("notice", "warning"))

    def start(self, *arguments):
        command = [sys.executable, "-m", "incubator", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, text=True, **pipes)

    def command(self, *arguments):
        process = self.start(*arguments)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def command_here(self, *arguments):
        """The command in this process, which saves importing Prefect and starting its server."""
        with (
            patch.object(sys, "argv", ["incubator", *map(str, arguments)]),
            patch.object(app, "tune_interpreter"),
            redirect_stdout(io.StringIO()) as output,
            redirect_stderr(io.StringIO()) as errors,
            pytest.raises(SystemExit) as ended,
        ):
            app.main()
        return subprocess.CompletedProcess(arguments, ended.value.code, output.getvalue(), errors.getvalue())

    def calls(self, step=None):
        """The pipeline calls that the server saw, or those of one step."""
        return [
            call for call in self.server.calls if (call.step == step if step else call.step != "preflight")
        ]

    def answered(self, step=None):
        """Not those that met a fault. A budget's last cents buy a low cap, which may cut a reply off."""
        return [call for call in self.calls(step) if not call.fault]


def manifest(folder):
    return json.loads((folder / "run.json").read_text(encoding="utf-8"))


def records(folder, name):
    return [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").splitlines()]
