import random

import pytest

from incubator.ledger import Ledger
from incubator.ledger.database import VARIABLE
from incubator.ledger.leaderboard import average, build_leaderboard
from incubator.schemas.run import ProviderSpend
from tests.support.command import invoke
from tests.support.ledgers import amended, night
from tests.support.records import changed, write_run


@pytest.fixture(autouse=True)
def no_shared_ledger(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)


def scored(out, number, scores, **options):
    """A run whose founders are the keys of `scores`."""
    run = night(out, number, providers=tuple(scores), ventures=len(scores), ideas=1, **options)
    by_idea = {venture.idea.idea_id: scores[venture.founder] for venture in run.ventures}
    standings = [changed(s, score=by_idea[s.idea_id]) for s in run.rankings.portfolio.standings]
    portfolio = changed(run.rankings.portfolio, standings=standings)
    write_run(run := changed(run, rankings=changed(run.rankings, portfolio=portfolio)))
    return run


def board_of(out):
    with Ledger.open(out) as ledger:
        assert ledger.sync(out) == []
        return build_leaderboard(ledger, simulated=False)


def test_a_generous_panel_does_not_lift_its_founders(tmp_path):
    for n in range(5):
        scored(tmp_path, n, {"strong": 5 + n / 10, "usual": 3})
        scored(tmp_path, 10 + n, {"lucky": 8, "usual": 9})
    board = board_of(tmp_path)
    assert [(m.provider, m.founder.runs, m.founder.mean) for m in board.models] == [
        ("strong", 5, pytest.approx(1.1)),
        ("usual", 10, pytest.approx(-0.3)),
        ("lucky", 5, pytest.approx(-0.5)),
    ]
    [leader] = board.notes
    assert "strong-large" in leader


def test_no_leader_is_named_on_few_runs_or_overlapping_intervals(tmp_path):
    for n in range(4):
        scored(tmp_path, n, {"a": 7, "b": 6})
    assert "Too few runs" in board_of(tmp_path).notes[0]
    scored(tmp_path, 4, {"a": 4, "b": 7})
    assert "No founder is clearly ahead" in board_of(tmp_path).notes[0]


def test_own_ideas_and_lone_founders_count_for_judges_only(tmp_path):
    scored(tmp_path, 1, {"a": 9, "b": 2}, own_ideas=True)
    scored(tmp_path, 2, {"a": 9, "b": None})
    board = board_of(tmp_path)
    assert [(m.founder.mean, m.leniency.runs, m.leniency.mean) for m in board.models] == [
        (None, 2, pytest.approx(-0.2)),
        (None, 2, pytest.approx(0.2)),
    ]
    assert "your own ideas" in board.notes[1]
    assert "only one scored founder" in board.notes[2]


def test_failures_speed_and_cost_are_per_model_and_unknown_is_not_zero(tmp_path):
    for n, (model, price) in enumerate([("old", 1), ("old", None), ("new", 1), ("new", 3)]):
        used = ProviderSpend(model=model, calls=9, failed_attempts=1, seconds=18, cost_usd=price)
        amended(scored(tmp_path, n, {"a": 6, "b": 5}), providers={"a": used})
    figures = {
        m.model: (m.failure_rate, m.seconds_per_call, m.cost_per_run_usd) for m in board_of(tmp_path).models
    }
    assert figures == {"old": (0.1, 2, None), "new": (0.1, 2, 2), "b-large": (None, None, None)}
    shown = invoke("leaderboard", "--out", tmp_path).stdout
    assert all(
        part in shown for part in ("cost unknown", "$2.00", "10.0%", "+0.50, 2 runs", "too few to tell")
    )
    assert "$0.00" not in shown


@pytest.mark.parametrize("runs", [2, 3, 5, 8, 30])
def test_intervals_hold_the_truth_nine_times_in_ten(runs):
    chance = random.Random(runs)
    estimates = [average([chance.gauss(0.5, 1) for _ in range(runs)]) for _ in range(1500)]
    assert 0.87 < sum(e.low <= 0.5 <= e.high for e in estimates) / len(estimates) < 0.93
