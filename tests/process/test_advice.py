"""A stopped run's advice, followed as written."""

import re
import shlex

from incubator.report.advice import advice
from incubator.store.reading import read_manifest
from tests.support.command import invoke
from tests.support.night import PAIR, TINY

PRICED = {"price": {"input": 300, "output": 1500}}


def follow(command):
    return invoke(*shlex.split(command)[1:])


def test_the_advised_budget_finishes_the_run(studio):
    studio.configure(PAIR, **TINY, providers=PRICED)
    folder = studio.run(budget=8, out="my runs")
    assert read_manifest(folder).stopped_by == "budget"
    assert follow(advice(read_manifest(folder), folder).command).exit_code == 0
    assert advice(read_manifest(folder), folder) is None


def test_the_advised_monthly_budget_finishes_the_run_in_a_month_far_past_its_ceiling(studio):
    dear = {"price": {"input": 30_000, "output": 150_000}}
    studio.configure(PAIR, **TINY, providers=dear, budget=50_000)
    studio.run()
    studio.configure(PAIR, **TINY, providers=PRICED, budget=500)
    folder = studio.run(budget=8)
    studio.configure(PAIR, **TINY, providers=PRICED, budget=500, monthly_budget=8)
    studio.run(resume_dir=folder, budget=500, skip_preflight=True)
    given = advice(read_manifest(folder), folder)
    ceiling, path = re.match(r"Set monthly_budget to (\d+) in (.+), or wait", given.words).groups()
    config = studio.folder / path
    config.write_text(config.read_text().replace("monthly_budget: 8", f"monthly_budget: {ceiling}"))
    assert follow(given.command).exit_code == 0
