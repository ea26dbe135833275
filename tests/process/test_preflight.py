"""What is checked before any pipeline call, and how a refusal reads."""

import os
import socket

import pytest

from incubator.calls import preflight
from incubator.calls.events import Events
from incubator.config.options import Options
from incubator.run.jobs.incubate import IncubateJob
from incubator.run.opening import open_run, resolve
from tests.support.loopback import NAMES
from tests.support.night import PAIR, TINY, TRIO, wait_until
from tests.support.studio import manifest


def opened(*, unattended=False, probe=True, events=None):
    setup = resolve(Options(skip_preflight=not probe, unattended=unattended))
    return open_run(IncubateJob(setup), events or Events())


def test_every_problem_is_listed_in_one_refusal_that_leaves_no_folder(studio):
    studio.configure((*NAMES, "fifth"))
    del os.environ["LOOPBACK_OPENAI_KEY"]
    os.environ["LOOPBACK_ANTHROPIC_KEY"] = "sk-a-key-that-was-revoked"
    studio.server.fault = lambda call: {"deepseek": "no_credit", "gemini": "unknown_model"}.get(call.provider)
    result = studio.command_here("run")

    assert result.returncode == 2
    problems = result.stderr.partition("Error: 4 problems:\n")[2].splitlines()
    expected = ["_KEY is empty or unset", "Incorrect API key", "Insufficient Balance", "does not exist"]
    for line, name, words in zip(problems, NAMES, expected, strict=True):
        assert line.startswith(f"- {name}: ")
        assert words in line
    assert "revoked" not in result.stderr
    assert studio.calls() == []
    assert not studio.out.exists()


def test_all_providers_are_asked_at_once_for_next_to_nothing(studio):
    studio.configure()
    studio.server.latency = lambda _: wait_until(lambda: len(studio.server.calls) == len(NAMES)) and 0
    with opened() as run:
        assert run.meter.spent == pytest.approx(studio.server.billed_usd)
    assert 0 < studio.server.billed_usd < 0.001


def test_a_silent_server_and_an_absent_one_are_refused_without_waiting_for_call_timeout(studio, monkeypatch):
    monkeypatch.setattr(preflight, "PROBE_SECONDS", 0.3)
    monkeypatch.setattr(preflight, "is_own_server", lambda _: False)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = {"base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        studio.configure(PAIR, providers={"anthropic": address}, call_timeout=86_400)
        studio.server.fault = lambda _: "hang"
        with pytest.raises(ValueError, match=r"openai: No answer.*\n- anthropic: .*base_url"):
            studio.run()
    assert not studio.out.exists()


def test_a_server_of_ones_own_may_load_its_model_and_is_told_the_price_assumed(studio, monkeypatch):
    monkeypatch.setattr(preflight, "PROBE_SECONDS", 0.1)
    studio.configure(PAIR, providers={"openai": {"model": "gpt-5.5", "price": None}})

    def loading():
        return sum("may be loading" in event.message for event in studio.events) == 2

    studio.server.latency = lambda _: wait_until(loading) and 0
    with opened(events=Events(studio.events.append)) as run:
        assert not any(map(run.gate.retired, PAIR))
        (warning,) = (warning for warning in run.warnings if "set `price`" in warning)
    assert warning.startswith("openai is counted at the vendor's price for gpt-5.5")


def test_a_passing_fault_does_not_refuse_the_run(studio):
    studio.configure(PAIR)
    studio.server.fault = lambda call: "overloaded" if call.provider == "openai" else "rate_limit"
    with opened(events=Events(studio.events.append)) as run:
        assert not any(map(run.gate.retired, PAIR))
    assert sum("will be retried" in event.message for event in studio.events) == 2


def test_skipping_preflight_sends_nothing_but_still_needs_the_keys(studio):
    studio.configure(PAIR)
    with opened(probe=False):
        assert studio.server.calls == []
    del os.environ["LOOPBACK_OPENAI_KEY"]
    with pytest.raises(ValueError, match="LOOPBACK_OPENAI_KEY"):
        studio.run(skip_preflight=True)


def test_an_unattended_run_goes_on_only_if_the_rest_can_fill_the_roles(studio):
    studio.configure(TRIO)
    studio.server.fault = lambda call: "no_credit" if call.provider == "gemini" else None
    with opened(unattended=True) as run:
        assert [name for name in TRIO if run.gate.retired(name)] == ["gemini"]
    assert "Insufficient Balance" in manifest(run.folder.path)["missing"][0]["why"]

    studio.configure(TRIO, roles={"founders": list(PAIR), "investors": ["gemini"]})
    with pytest.raises(ValueError, match=r"gemini: .*Insufficient Balance"), opened(unattended=True):
        pass


def test_a_refused_resume_leaves_the_run_as_it_was(studio):
    studio.configure(PAIR, **TINY)
    with opened() as run:
        before = run.folder.path / "run.json"
    stored = before.read_bytes()
    studio.server.fault = lambda _: "no_credit"
    with pytest.raises(ValueError, match="2 problems"):
        studio.run(resume_dir=run.folder.path)
    assert before.read_bytes() == stored
