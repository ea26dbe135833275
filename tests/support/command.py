"""A command, run in this process. An error reaches the test as it was raised."""

from typer.testing import CliRunner

from incubator.cli.app import app


def invoke(*arguments, columns=140, charset="utf-8"):
    runner = CliRunner(charset=charset, env={"COLUMNS": str(columns)})
    return runner.invoke(app, list(map(str, arguments)), catch_exceptions=False)
