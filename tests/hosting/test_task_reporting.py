"""Which of a task's states reach the Prefect server. Prefect is imported once the tests' home is set."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from types import SimpleNamespace
from uuid import uuid4

import pytest

from tests.support.night import wait_until


@pytest.fixture
def reporting():
    from incubator.tasks import reporting

    return reporting


@pytest.fixture
def sent(reporting, monkeypatch):
    names = []
    monkeypatch.setattr(reporting, "send", lambda task_run, before, state, *_: names.append(state.name))
    return names


def pass_through(*names):
    from prefect import states, task_engine

    task_run = SimpleNamespace(id=uuid4())
    for before, state in pairwise([None, *(getattr(states, name)() for name in ("Pending", *names))]):
        task_engine.emit_task_run_state_change_event(task_run, before, state)


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        (["Running", "Completed"], ["Completed"]),
        (["Running", "Failed"], ["Running", "Failed"]),
        (["Running", "Retrying", "Completed"], ["Running", "Retrying", "Completed"]),
    ],
)
def test_only_a_quick_success_goes_without_its_start(reporting, sent, monkeypatch, states, expected):
    monkeypatch.setattr(reporting, "HOLD_SECONDS", 3600)
    with reporting.report_tasks(watched=True):
        pass_through(*states)
    assert sent == expected


def test_a_task_that_lasts_is_shown_as_running(reporting, sent, monkeypatch):
    monkeypatch.setattr(reporting, "HOLD_SECONDS", 0.001)
    with reporting.report_tasks(watched=True):
        pass_through("Running")
        assert wait_until(lambda: sent) == ["Running"]


def test_an_unwatched_run_sends_nothing_and_other_flows_send_all(reporting, sent):
    with reporting.report_tasks(watched=False), ThreadPoolExecutor(1) as elsewhere:
        pass_through("Running", "Failed")
        assert sent == []
        elsewhere.submit(pass_through, "Running", "Completed").result()
    assert sent == ["Pending", "Running", "Completed"]
