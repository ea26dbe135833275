"""Signals, kills and a dying Prefect server, in real processes."""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from incubator.run.signals import SAME_PRESS_SECONDS
from tests.support.night import (
    LONG_WAIT,
    PAIR,
    TINY,
    TRIO,
    Hold,
    children,
    is_gone,
    only_run,
    repeated,
    started,
    wait_until,
)
from tests.support.studio import SMALL, manifest


def ended(process, helpers):
    """The exit code and all output, once the process and those that it started are gone."""
    output, errors = process.communicate(timeout=LONG_WAIT)
    wait_until(lambda: all(map(is_gone, helpers)))
    assert "Traceback" not in errors
    return process.returncode, output, errors


def has_stopped(studio):
    return manifest(only_run(studio))["stop_reason"]


def finish(studio):
    folder = studio.run(resume_dir=only_run(studio))
    assert manifest(folder)["status"] == "complete"
    return manifest(folder)


def test_sigterm_lets_the_calls_in_flight_finish_and_starts_no_other(studio):
    studio.configure(TRIO, **SMALL, concurrency=2)
    hold = studio.server.latency = Hold(lambda call: call.step == "feedback")
    with started(studio) as process:
        hold.wait_for(2)
        helpers, sent = children(process), len(studio.calls())
        process.terminate()
        wait_until(lambda: has_stopped(studio))
        hold.let_go()
        code, output, _ = ended(process, helpers)

    folder = only_run(studio)
    assert (code, len(studio.calls()), output.splitlines()[-1]) == (3, sent, str(folder))
    assert "SIGTERM" in output.splitlines()[0]
    assert f"incubator run --resume {folder}" in output
    assert finish(studio)["unconfirmed_usd"] == repeated(studio) == 0


@pytest.mark.parametrize(("launcher", "status"), [((), "partial"), (("nohup",), "complete")])
def test_a_closed_terminal_is_one_ctrl_c_unless_the_run_was_to_outlive_it(studio, launcher, status):
    studio.configure(PAIR, **TINY)
    hold = studio.server.latency = Hold(lambda call: call.step == "plan")
    window, terminal = os.openpty()
    command = [*launcher, sys.executable, "-m", "incubator", "run"]
    with subprocess.Popen(
        command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        try:
            os.close(terminal)
            while len(hold.held) < 2 and process.poll() is None:
                if select.select([window], [], [], 0.05)[0]:
                    with suppress(OSError):
                        os.read(window, 65536)
            os.close(window)
            # From the system, and then from the shell.
            for _ in range(2):
                process.send_signal(signal.SIGHUP)
                time.sleep(2 * SAME_PRESS_SECONDS)
            hold.let_go()
            process.wait(LONG_WAIT)
        finally:
            process.kill()

    run = manifest(only_run(studio))
    assert (run["status"], run["unconfirmed_usd"]) == (status, 0)
    assert len(list(only_run(studio).glob("stage2_*_plan_v0.jsonl"))) == 2
    assert (only_run(studio) / "report.html").exists()


def test_a_second_ctrl_c_gives_up_the_calls_in_flight_and_still_reports(studio):
    studio.configure(PAIR, **TINY)
    studio.server.fault = lambda call: "hang" if call.step == "plan" else None
    with started(studio) as process:
        wait_until(lambda: len(studio.calls("plan")) == 2)
        helpers, sent = children(process), len(studio.calls())
        process.send_signal(signal.SIGINT)
        wait_until(lambda: has_stopped(studio))
        # Two presses any closer together are taken for one.
        time.sleep(SAME_PRESS_SECONDS)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        code, output, _ = ended(process, helpers)

    folder = only_run(studio)
    assert (code, len(studio.calls()), output.splitlines()[-1]) == (3, sent, str(folder))
    assert f"incubator run --resume {folder}" in output
    assert manifest(folder)["unconfirmed_usd"] > 0
    assert (folder / "report.html").exists()


def test_a_signal_during_preflight_does_not_wait_for_it(studio):
    studio.configure(PAIR, **TINY)
    studio.server.fault = lambda _: "hang"
    with started(studio) as process:
        wait_until(lambda: len(studio.server.calls) == 2)
        helpers = children(process)
        process.terminate()
        code, output, _ = ended(process, helpers)

    assert (code, studio.calls()) == (3, [])
    assert f"incubator run --resume {only_run(studio)}" in output
    assert manifest(only_run(studio))["status"] == "partial"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_start_up_leaves_nothing(studio, number):
    studio.configure(PAIR)
    with socket.create_server(("127.0.0.1", 0)) as slow_server:
        slow_server.settimeout(LONG_WAIT)
        os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{slow_server.getsockname()[1]}/api"
        with started(studio) as process, slow_server.accept()[0]:
            process.send_signal(number)
            process.send_signal(number)
            code, _, errors = ended(process, [])

    assert (code, studio.server.calls) == (3, [])
    assert "Run the same command again" in errors
    assert not studio.out.exists()


def test_a_python_caller_gets_its_keyboard_interrupt_once_the_run_is_saved(studio):
    studio.configure(PAIR, **TINY, concurrency=1)

    def press(call):
        if call.step == "review":
            # The system may hand a signal to any thread, and then the main one is not woken.
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            wait_until(lambda: has_stopped(studio))

    studio.server.fault = press
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            studio.run()
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert studio.calls()[-1].step == "review"
    assert sum(used["calls"] for used in manifest(only_run(studio))["providers"].values()) == len(
        studio.calls()
    )


def test_kills_repeat_only_the_calls_in_flight_and_hide_no_spend(studio):
    cap, steps = 2, ("feedback", "review", "decision")
    studio.configure(TRIO, **SMALL, concurrency=cap, monthly_budget=100)
    for kills, step in enumerate(steps):
        hold = studio.server.latency = Hold(lambda call, step=step: len(studio.calls(step)) > 2)
        with started(studio, *(["--resume", only_run(studio)] if kills else [])) as process:
            hold.wait_for(1)
            with pytest.raises(ValueError, match="Another process is working on"):
                studio.run(resume_dir=only_run(studio))
            helpers = children(process)
            process.kill()
            assert ended(process, helpers)[0] == -signal.SIGKILL
        hold.let_go()
        assert repeated(studio) <= cap * kills

    killed, ceiling = only_run(studio), studio.server.billed_usd + 0.02
    studio.configure(TRIO, **SMALL, monthly_budget=ceiling, patience=0)
    next_night = manifest(studio.run(sector_focus="freight"))
    assert "monthly budget" in next_night["stop_reason"]
    assert studio.server.billed_usd <= ceiling

    studio.configure(TRIO, **SMALL, monthly_budget=100)
    run = manifest(studio.run(resume_dir=killed))
    assert run["status"] == "complete"
    assert len(steps) <= repeated(studio) <= cap * len(steps)
    billed = studio.server.billed_usd - next_night["cost_usd"]
    assert run["cost_usd"] < billed < run["cost_usd"] + run["unconfirmed_usd"]


def test_a_run_whose_prefect_server_dies_loses_nothing(studio):
    studio.configure(PAIR, **TINY)
    hold = studio.server.latency = Hold(lambda call: call.step == "ideas")
    with started(studio) as process:
        hold.wait_for(2)
        [server] = children(process)
        server.kill()
        wait_until(lambda: is_gone(server))
        hold.let_go()
        code, output, _ = ended(process, [])

    assert output.splitlines()[-1] == str(only_run(studio))
    # A private server is told of no stage, so the run does not miss it.
    assert (code, "Prefect server" in output) == (0, False)
    finish(studio)
    assert repeated(studio) == 0
