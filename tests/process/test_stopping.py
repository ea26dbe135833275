"""A run that is stopped or paused with work still in its queue."""

import signal
import threading
from collections import Counter
from pathlib import Path

import pytest

from incubator.errors import RunStopped
from incubator.tasks.call import BATCH
from incubator.tasks.runner import ProviderLanes
from tests.support.night import PAIR, TRIO, only_run
from tests.support.process import one, table
from tests.support.studio import manifest, records
from tests.unit.calls.test_gate import Bench


def write_rows(studio, count):
    rows = (f"Firm {n},Rents ladders to the roofers of district {n}.\n" for n in range(count))
    (studio.folder / "deals.csv").write_text("Name,Description\n" + "".join(rows))


def test_a_short_budget_buys_one_opinion_on_every_row_first_and_the_terminal_shows_the_best(studio):
    write_rows(studio, 20)
    studio.configure(TRIO, providers={"max_output_tokens": 1000})
    studio.server.script = lambda call: {"score": 10 if one(call, "idea")["title"] == "Firm 17" else 3}
    done = studio.command_here("run", "--ideas", "deals.csv", "--budget", 0.05)
    assert done.returncode == 3, done.stderr

    asked = [one(call, "idea")["title"] for call in studio.calls() if not call.attempt]
    assert len(set(asked[:20])) == 20
    assert set(Counter(asked).values()) == {1, 2}
    assert "Advisors scored 20 of 20 rows" in done.stdout
    assert "1. Firm 17: advisors' score" in done.stdout
    assert table(Path(done.stdout.splitlines()[-1], "screen_report.csv"))[0]["source_name"] == "Firm 17"


@pytest.fixture
def tasks(monkeypatch):
    """The names of the tasks that were handed to Prefect."""
    names, submit = [], ProviderLanes.submit

    def counted(runner, task, *arguments, **named):
        names.append(task.name)
        return submit(runner, task, *arguments, **named)

    monkeypatch.setattr(ProviderLanes, "submit", counted)
    return names


@pytest.mark.parametrize("stop", ["budget", "ctrl-c"])
def test_a_stopped_run_starts_no_task_for_the_rest_of_a_long_queue_and_still_reports(studio, tasks, stop):
    write_rows(studio, 3000)
    studio.configure(PAIR, providers={"max_output_tokens": 1000})

    def press(call):
        if call is next(iter(studio.calls()[5:]), None):
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)

    if stop == "budget":
        studio.run(ideas="deals.csv", budget=0.02)
    else:
        studio.server.fault = press
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            studio.run(ideas="deals.csv")

    folder, paid = only_run(studio), len(studio.answered())
    assert 0 < paid <= len(tasks) <= 2 * BATCH
    assert manifest(folder)["status"] == "partial"
    assert [gap["what"] for gap in manifest(folder)["missing"]].count("further feedback calls") == 1
    assert len(records(folder, "stage1_feedback.jsonl")) == paid
    assert len(table(folder / "screen_report.csv")) == 3000
    assert f"Advisors scored {paid} of 3,000 rows" in (folder / "report.html").read_text(encoding="utf-8")


def test_a_paused_gate_starts_no_call_and_turns_none_away():
    bench = Bench({"a": 1, "b": 1}, 2)
    flying, queued = bench.arrive("a"), bench.arrive("a")
    bench.gate.pause(True)
    late = bench.arrive("b")
    bench.finish(flying)
    assert (flying.state, queued.state, late.state) == ("done", "waiting", "waiting")

    bench.gate.pause(False)
    assert (queued.state, late.state) == ("in flight", "in flight")

    bench.gate.pause(True)
    bench.finish(queued)
    cancelled = bench.arrive("a")
    bench.gate.stop("Cancelled.")
    bench.finish(late)
    assert cancelled.state is RunStopped
