"""`incubator check`, through the real SDKs."""

import json
import os
from datetime import UTC, datetime

import pytest

from incubator.calls.events import Events
from incubator.config.options import CheckOptions
from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.run.jobs.check import CheckJob
from incubator.run.opening import open_run, resolve
from tests.support.command import invoke
from tests.support.judges import sensible
from tests.support.loopback import NAMES
from tests.support.studio import manifest

TRIED = {"format": 26, "quotes": 11, "merit": 2, "padding": 2, "planted": 2, "exclusion": 2, "order": 2}
FLAWLESS = {probe: {"passed": count, "tried": count} for probe, count in TRIED.items()}
UNTRIED = {probe: {"passed": 0, "tried": 0} for probe in TRIED}


def check(*arguments):
    return invoke("check", *arguments)


def test_each_seat_is_reported_on_its_own_and_a_resume_buys_only_what_failed(studio):
    def fault(call):
        if call.provider == "anthropic" and call.material("deal_a"):
            return "refusal"
        first = {"ideas": "missing_field", "pitch": "server_error"}
        return first.get(call.step) if call.provider == "deepseek" and not call.attempt else None

    studio.configure((*NAMES, "keyless"), roles={"founders": ["deepseek"]})
    studio.server.script, studio.server.fault = sensible, fault
    os.environ["LOOPBACK_GEMINI_KEY"] = "sk-a-key-that-was-revoked"
    del os.environ["LOOPBACK_KEYLESS_KEY"]

    done = check("--json")

    assert done.exit_code == 3
    assert json.loads(done.stdout) == {
        "openai": FLAWLESS,
        "anthropic": FLAWLESS | {"format": {"passed": 22, "tried": 22}, "order": UNTRIED["order"]},
        "deepseek": FLAWLESS | {"format": {"passed": 25, "tried": 26}},
        "gemini": UNTRIED,
        "keyless": UNTRIED,
    }
    [folder] = studio.out.glob("run_*")
    for shown in (done.stderr, (folder / "report.html").read_text(encoding="utf-8")):
        assert "26 of 26 calls answered, reply mode json_schema" in shown
        assert "22 of 26 calls answered" in shown and "Failed (deal comparison)" in shown
        assert "Missed format" in shown and "Missed order" not in shown
        assert shown.count("Failed (preflight)") == 2 and "LOOPBACK_KEYLESS_KEY" in shown
        assert "revoked" not in shown
    assert manifest(folder)["settings"]["pipeline"]["budget"] == 2.5

    studio.server.fault, before = None, len(studio.calls())
    os.environ.update(studio.server.env(["gemini"]))
    resumed = check("--resume", folder)

    assert sorted(call.provider for call in studio.calls()[before:]) == ["anthropic"] * 4 + ["gemini"] * 26
    assert resumed.stdout.splitlines()[-1] == str(folder)
    seats = json.loads((folder / "check.json").read_text())["seats"]
    assert seats["anthropic"]["probes"] == seats["gemini"]["probes"] == FLAWLESS
    assert seats["deepseek"]["reply_modes"] == ["json_object"]
    with Ledger.open(studio.out) as ledger:
        assert ledger.month_spend(f"{datetime.now(UTC):%Y-%m}") == pytest.approx(studio.server.billed_usd)
        assert ledger.past_ideas(simulated=False, excluding_run="") == []


def test_a_stated_budget_holds_and_fails_no_probe(studio):
    studio.configure(["openai"])
    studio.server.script = sensible

    done = check("--budget", 0.02, "--json")

    assert done.exit_code == 3 and "ran out" in done.stderr
    assert 0 < studio.server.billed_usd <= 0.02
    probes = json.loads(done.stdout)["openai"]
    assert 0 < probes["format"]["tried"] < 26
    assert all(one["passed"] == one["tried"] for one in probes.values())


def test_with_every_seat_refused_nothing_is_left_behind(studio):
    studio.configure(NAMES[:2])
    studio.server.fault = lambda _: "bad_key"
    refused = pytest.raises(ConfigError, match=r"(?s)2 problems.*- openai: .*- anthropic: ")
    with refused, open_run(CheckJob(resolve(CheckOptions())), Events()):
        pass
    assert not studio.out.exists()


def test_a_simulated_check_says_so(studio):
    (studio.folder / "pipeline.yaml").write_text("providers: [{name: one, type: simulated, model: any}]")

    done = check()

    assert done.exit_code == 0, done.stderr
    assert done.stdout.startswith("Simulated run.") and "26 of 26 calls answered" in done.stdout
