"""`run_pipeline`, and the simulated run that needs no key."""

import json
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import incubator
from incubator import run_pipeline
from incubator.hosting.locate import find_server
from tests.support.loopback import NAMES
from tests.support.studio import manifest, records

TOUR = {"use_mock": True, "concurrency": 4, "retry_max": 1, "max_iterations": 2, "ideas_per_provider": 2}


def test_the_package_exports_a_function_for_each_job():
    assert incubator.__all__ == ["ask", "backtest", "develop", "run_pipeline", "screen_deals"]


def test_a_simulated_run_is_seeded_offline_and_labelled(studio, monkeypatch):
    studio.configure(head_to_head=True, novelty=True)
    prefect, reached, connect = urlsplit(find_server(print).api_url), set(), socket.socket.connect

    def only_to_prefect(connection, address):
        reached.add(address[:2])
        if address[:2] != (prefect.hostname, prefect.port):
            raise ConnectionRefusedError
        return connect(connection, address)

    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", only_to_prefect)
        first, second = run_pipeline(**TOUR), run_pipeline(**TOUR | {"concurrency": 16}, out=Path("again"))
    assert reached == {(prefect.hostname, prefect.port)}

    assert isinstance(first, Path)
    stored = manifest(first)
    assert (stored["status"], stored["simulated"], stored["cost_usd"]) == ("complete", True, 0)
    assert tuple(stored["providers"]) == NAMES
    for path in first.glob("stage*"):
        assert path.read_bytes() == (second / path.name).read_bytes()
        assert all(row["simulated"] is True for row in records(first, path.name))
    assert len(records(first, "stage3_comparisons.jsonl")) == 24
    for path in (first / "ranking.json", *first.glob("transcripts/*")):
        assert json.loads(path.read_bytes())["simulated"] is True
    for path in (first / "report.html", *first.glob("*.csv"), *first.glob("memos/*")):
        assert "Simulated" in path.read_text(encoding="utf-8")


def test_a_callback_that_fails_does_not_cost_the_run(studio):
    seen = []

    def emit(event):
        seen.append(event.type)
        raise RuntimeError

    studio.configure(NAMES[:2], ideas_per_provider=1, max_iterations=1)
    assert manifest(run_pipeline(emit=emit))["status"] == "complete"
    assert seen[-1] == "run_finished"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"concurrency": 0}, "concurrency: must be at least 1"),
        ({"max_iterations": True}, "not true or false"),
        ({"retry_max": 1.5}, "must be a whole number"),
        ({"budget": float("inf")}, "budget: must be a number"),
        ({"deliberation_enabled": "perhaps"}, "must be true or false"),
        ({"use_mock": "false"}, "use_mock: must be True or False"),
        ({"sector_focus": ["fintech"]}, "must be text"),
        ({"sector_focus": "x" * 2001}, "at most 2,000 characters"),
        ({"out": None}, "out: must be a path"),
        ({"ideas": ["an idea"]}, "ideas: must be a path"),
        ({"thesis": "a\0b"}, "thesis: the path holds bytes that are not text"),
        ({"roles_config": ["openai"]}, "roles: must be a set of"),
        ({"roles_config": {"founders": []}}, "founders: is empty"),
        ({"roles_config": {"advisors": ["gemini"]}}, "gemini would have no advisor"),
    ],
)
def test_bad_settings_raise_a_value_error_and_leave_nothing(studio, arguments, said):
    studio.configure()
    with pytest.raises(ValueError, match=said):
        run_pipeline(**arguments)
    assert not studio.server.calls
    assert not studio.out.exists()
