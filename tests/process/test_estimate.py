"""The estimate against runs that really happen."""

import subprocess
import sys
from datetime import UTC, datetime
from functools import partial

import pytest

from incubator.cli.estimate import print_estimate
from incubator.config.options import Options, ScreenOptions
from incubator.money import prices
from incubator.money.estimate import Forecast, estimate
from incubator.money.prices import rates_of
from incubator.run.estimate import estimate_run
from incubator.run.jobs.incubate import IncubateJob
from incubator.run.opening import resolve
from tests.support.night import TRIO
from tests.support.studio import manifest


def forecasts(**options):
    """The low and the high end, each per provider."""
    setup = resolve(Options(**options))
    job, settings = IncubateJob(setup), setup.settings
    return [estimate(settings, job.planned(high=end), rates_of(settings), high=end) for end in (False, True)]


def assert_within(run, low, high):
    for name, used in run["providers"].items():
        assert low[name].calls <= used["calls"] <= high[name].calls
        assert low[name].tokens.input <= used["tokens"]["input"] <= high[name].tokens.input
        assert low[name].tokens.output <= used["tokens"]["output"] <= high[name].tokens.output
        assert low[name].cost_usd <= used["cost_usd"] <= high[name].cost_usd


@pytest.mark.parametrize(
    ("options", "stops_early"),
    [
        (
            {"ideas_per_provider": 2, "deliberation_enabled": True, "head_to_head": True, "panel_size": 1},
            False,
        ),
        ({"ideas": "ideas.csv", "finalists": 2}, True),
    ],
)
def test_the_calls_are_a_real_runs_and_its_tokens_and_cost_are_in_range(studio, options, stops_early):
    # How many ideas need a repeat check is not known beforehand.
    studio.configure(TRIO, novelty=False)
    rows = "".join(f"Idea {n},Software that books {n} vans a day for rural clinics.\n" for n in range(4))
    (studio.folder / "ideas.csv").write_text(f"name,description\n{rows}")
    ready = {"readiness_score": 9, "ready_for_pitch": True}
    studio.server.script = lambda call: ready if stops_early and call.step == "review" else {}
    low, high = forecasts(**options)
    run = manifest(studio.run(**options))

    for name in TRIO:
        assert (
            sum(call.provider == name for call in studio.calls())
            == (low if stops_early else high)[name].calls
        )
    assert_within(run, low, high)


@pytest.mark.parametrize("kind", ["run", "screen"])
def test_the_likely_cost_is_learnt_from_an_earlier_run(studio, capsys, kind):
    studio.configure(TRIO, novelty=False)
    for name, words in (("crm.csv", 5), ("longer.csv", 60)):
        traction = "Clinics renew every year. " * words
        rows = "".join(f"{name[0]}{n} Ltd,Books {words + n} vans a day.,{n} {traction}\n" for n in range(20))
        (studio.folder / name).write_text(f"name,description,traction\n{rows}")
    if kind == "run":
        options, earlier, later = Options(), studio.run, studio.run
    else:
        options = ScreenOptions(paths="longer.csv", finalists=3)
        earlier, later = (partial(studio.screen, name, finalists=3) for name in ("crm.csv", "longer.csv"))
    assumed = estimate_run(options)
    earlier()
    learnt = estimate_run(options)
    print_estimate(options)
    assert capsys.readouterr().out.startswith(learnt.headline)
    cost = manifest(later())["cost_usd"]

    assert "assumed" in assumed.headline and "your last 1 run" in learnt.headline
    assert assumed.total.low.cost_usd < assumed.total.likely.cost_usd < assumed.total.high.cost_usd
    assert learnt.total.likely.cost_usd == pytest.approx(cost, rel=0.25)
    assert [(seat.name, seat.price) for seat in learnt.seats] == [(name, (1, 4)) for name in TRIO]


def test_a_simulated_run_is_in_range(studio):
    options = {"use_mock": True, "ideas_per_provider": 2, "head_to_head": False, "novelty": False}
    assert_within(manifest(studio.run(**options)), *forecasts(**options))


def test_a_default_run_is_at_most_176_calls_or_140_with_early_stops(studio):
    studio.configure()
    assert [sum(end.values(), Forecast()).calls for end in forecasts()] == [140, 176]


def test_long_rows_of_the_users_own_are_counted_at_their_length(studio):
    studio.configure()
    rows = "".join(f"Idea {n},{'Books vans for clinics. ' * 700}\n" for n in range(200))
    (studio.folder / "ideas.csv").write_text(f"name,description\n{rows}")
    low, high = (sum(end.values(), Forecast()) for end in forecasts(ideas="ideas.csv"))
    read_by_four_advisors = 4 * len(rows) // 4
    assert low.tokens.input < read_by_four_advisors < high.tokens.input


def test_the_high_end_does_not_depend_on_the_hour(studio, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "a-key")
    costs = []
    for hour in range(0, 24, 2):
        monkeypatch.setattr(prices, "_utc", lambda _, hour=hour: datetime(2026, 12, 1, hour, tzinfo=UTC))
        costs.append(forecasts()[1]["deepseek"].cost_usd)
    assert min(costs) == pytest.approx(max(costs))


@pytest.mark.parametrize(
    ("gemini", "budget", "said"),
    [
        ({}, 25, "$25.00 covers this range"),
        ({}, 0.5, "may not cover this range"),
        ({}, 0.01, "cannot cover this range"),
        ({"price": None}, None, "The budget does not cover a provider whose cost is unknown"),
        ({"price": None}, 25, "A run would be refused. gemini: a budget needs a price"),
    ],
)
def test_the_verdict_on_the_budget(studio, capsys, gemini, budget, said):
    studio.configure(providers={"gemini": gemini})
    print_estimate(Options(budget=budget))
    assert said in capsys.readouterr().out


def test_the_command_needs_no_key_loads_no_prefect_and_calls_nothing(studio, monkeypatch):
    studio.configure(providers={"gemini": {"price": None}})
    for name in studio.server.env():
        monkeypatch.delenv(name)
    command = [sys.executable, "-X", "importtime", "-m", "incubator", "run", "--estimate-cost"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)

    rows = {line.split()[0]: line for line in result.stdout.splitlines() if line}
    assert "35-44" in rows["openai"]
    assert "$0." in rows["openai"]
    assert "cost unknown" in rows["gemini"]
    assert "140-176" in rows["Total"]
    assert "cost unknown" in rows["Total"]
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "incubator.money.estimate" in loaded
    assert not loaded & {"prefect", "openai", "anthropic"}
    assert studio.server.calls == []
    assert not studio.out.exists()
