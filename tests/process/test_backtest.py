"""A back-test as a user runs it, against a server that sees every prompt."""

import json
import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from incubator import backtest, screen_deals
from incubator.errors import ConfigError
from incubator.ledger import Ledger
from incubator.ledger.history import list_runs
from incubator.ledger.leaderboard import build_leaderboard
from incubator.memory.embedding import MODEL_VARIABLE
from tests.support.night import PAIR, repeated
from tests.support.process import one, table
from tests.support.studio import manifest

EXAMPLE = Path(__file__).parents[2] / "examples" / "history.csv"
ROWS = [row for row in table(EXAMPLE) if row["Decision"]]
ASKED = {"outcome_column": "Decision", "positive": "invested"}
FLAGS = ("past.csv", "--outcome-column", "Decision", "--positive", "invested")


def knowing_openai(call):
    """It likes the deals that were done, and the other judge gives all the same score."""
    if call.step == "preflight":
        return None
    traction = one(call, "deal")["Traction"]
    invested = any(row["Traction"] == traction and row["Decision"] == "Invested" for row in ROWS)
    line = {
        "quote": one(call, "deal")["description"],
        "score": 8 if invested and call.provider == "openai" else 5,
    }
    return {"planted": None, "criteria": dict.fromkeys(one(call, "criteria"), line)}


def figures(folder):
    return json.loads((folder / "backtest.json").read_text())


@pytest.fixture
def studio(studio, monkeypatch):
    """Without an embedding model, which a back-test must survive."""
    monkeypatch.setenv(MODEL_VARIABLE, str(studio.folder))
    shutil.copy(EXAMPLE, "past.csv")
    studio.configure(PAIR)
    studio.server.script = knowing_openai
    return studio


def test_every_judge_reads_every_row_blind_and_only_the_spend_is_remembered(studio):
    folder = backtest("past.csv", **ASKED)
    assert Counter(call.provider for call in studio.calls()) == dict.fromkeys(PAIR, 24)
    sent = " ".join(call.user for call in studio.calls()).lower()
    secrets = ["invested", "passed", "board seat", "example.com", *(row["Company"].lower() for row in ROWS)]
    assert [secret for secret in secrets if secret in sent] == []
    found = figures(folder)
    assert (found["rows"], found["positives"], found["auc"]) == (24, 10, 1)
    assert found["judges"] == {"openai": 1, "anthropic": 0.5}
    assert found["left_out"]["without_outcome"] == 1
    assert found["baselines"]["neighbours"] is None
    assert manifest(folder)["status"] == "complete"
    assert "neighbours was not measured" in (folder / "report.html").read_text()

    for _ in ("as recorded", "as read back from the folder"):
        with Ledger.open(studio.out) as ledger:
            assert list_runs(ledger, simulated=False) == []
            assert build_leaderboard(ledger, simulated=False).models == []
            assert ledger.past_ideas(simulated=False, excluding_run="") == []
            spent = ledger.month_spend(f"{datetime.now(UTC):%Y-%m}")
            assert spent == pytest.approx(sum(call.cost_usd for call in studio.server.calls))
        assert Ledger.rebuild(studio.out) == []


def test_a_screen_reuses_nothing_of_it(studio):
    Path("few.csv").write_text("".join(EXAMPLE.read_text().splitlines(keepends=True)[:4]))
    studio.configure(PAIR[:1])
    backtest("few.csv", **ASKED, keep_names=True)
    folder = screen_deals("few.csv", finalists=0)
    prompts = Counter(call.user for call in studio.calls())
    assert list(prompts.values()) == [2, 2, 2]
    assert {row["change"] for row in table(folder / "deals.csv")} == {"new"}


def test_a_short_budget_gives_a_result_and_a_resume_pays_only_for_the_rest(studio):
    studio.configure(PAIR, providers={"max_output_tokens": 600})
    folder = backtest("past.csv", **ASKED, budget=0.025)
    found = figures(folder)
    assert manifest(folder)["status"] == "partial"
    assert sum(call.cost_usd for call in studio.server.calls) <= 0.025
    assert 0 < found["rows"] == len(studio.answered()) == 24 - found["left_out"]["not_reached"] < 24
    assert "incubator backtest --resume" in (folder / "report.html").read_text()

    Path("other.csv").write_text(EXAMPLE.read_text().replace("Passed", "Invested", 1))
    for change in ({"positive": "passed"}, {"keep_names": True}, {"file": "other.csv"}):
        with pytest.raises(ConfigError, match=f"Cannot resume with another {next(iter(change))}"):
            backtest(resume_dir=folder, budget=1, **change)
    Path("past.csv").unlink()
    backtest(resume_dir=folder, budget=1, positive=["INVESTED"])
    assert (manifest(folder)["status"], figures(folder)["rows"], figures(folder)["auc"]) == (
        "complete",
        24,
        1,
    )
    assert (len(studio.answered()), repeated(studio)) == (48, 0)


@pytest.mark.parametrize(("flags", "calls"), [((), 96), (("--panel-size", 5), 120)])
def test_the_estimate_counts_every_call_and_makes_none(studio, flags, calls):
    studio.configure([*PAIR, "third", "fourth", "fifth", "sixth"])
    done = studio.command_here("backtest", *FLAGS, *flags, "--estimate-cost")
    [total] = [line.split() for line in done.stdout.splitlines() if line.startswith("Total")]
    assert (done.returncode, total[1], studio.server.calls) == (0, str(calls), [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((*FLAGS[:-1], "funded"), '"Passed" (14) and "Invested" (10)'), (FLAGS[:1], "--outcome-column")],
)
def test_a_refusal_costs_nothing_and_leaves_nothing(studio, arguments, words):
    done = studio.command_here("backtest", *arguments)
    assert (done.returncode, studio.server.calls, list(studio.out.glob("run_*"))) == (2, [], [])
    assert words in " ".join(done.stderr.split())


def test_simulated_judges_know_no_company(studio):
    history = Path(__file__).parents[2] / "examples" / "history.csv"
    folder = backtest(history, use_mock=True, outcome_column="Decision", positive="Invested")
    found = json.loads((folder / "backtest.json").read_bytes())
    assert (found["rows"], found["recognised"]) == (24, 0)
