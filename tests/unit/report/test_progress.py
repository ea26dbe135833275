"""Progress on standard error."""

import sys

import pytest

from incubator.cli.progress import progress_display
from incubator.schemas.run import ProgressEvent


@pytest.mark.parametrize("terminal", [True, False])
def test_warnings_ventures_and_the_tally_are_shown(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    events = [
        ("run_started", "out/run_1", {"ventures": ["openai"]}),
        ("warning", "[red]a row was lost", {}),
        ("venture_progress", "in review", {"venture": "openai", "fraction": 0.5}),
        ("call_retried", "one call", {"spent_usd": 0}),
        *[("call_finished", "one call", {"spent_usd": 1.5})] * 100,
    ]
    with progress_display(verbose=False) as show:
        for kind, message, data in events:
            show(ProgressEvent(type=kind, stage="build", message=message, data=data))

    shown = capsys.readouterr().err
    for words in ("out/run_1", "[red]a row was lost", "in review", "100 calls answered, 1 retried, $1.50"):
        assert words in shown
    assert "one call" not in shown
    assert ("Total" in shown) == terminal
