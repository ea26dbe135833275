"""A seat whose price is not known. Only settings are read: no address here is called."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from incubator.config.options import Options
from incubator.errors import ConfigError
from incubator.run.opening import checked_rates, resolve
from incubator.schemas.run import Manifest

CONFIG = """\
providers:
  - {{name: free, type: local, model: m}}
  - name: hosted
    type: openai_compatible_chat
    model: our-deployment
    base_url: {}
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def setup_at(address, **options):
    Path("pipeline.yaml").write_text(CONFIG.format(address))
    return resolve(Options(**options))


def add_the_advised_line(setup):
    with pytest.raises(ConfigError, match=r"hosted: .*our-deployment.*pipeline\.yaml") as refused:
        checked_rates(setup)
    with Path("pipeline.yaml").open("a") as config:
        config.write("    price:" + str(refused.value).rpartition("price:")[2])


@pytest.mark.parametrize("address", ["https://fund.example/openai/v1", "http://gpu-box.example:8000/v1"])
def test_on_another_machine_it_is_refused_under_the_default_budget_with_a_line_that_mends_it(address):
    add_the_advised_line(setup_at(address))
    assert not checked_rates(resolve(Options()))["hosted"].free


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "[::1]"])
def test_on_this_machine_it_is_refused_only_under_a_stated_budget(host):
    assert checked_rates(setup_at(f"http://{host}:11434/v1"))["hosted"] is None
    add_the_advised_line(setup_at(f"http://{host}:11434/v1", budget=5))


def stored_run(status):
    settings = setup_at("https://fund.example/v1").settings
    run = Manifest(
        format_version=1,
        run_id="old",
        status=status,
        simulated=False,
        started_at=datetime.now(UTC),
        cost_usd=None,
        settings=settings,
    )
    Path("old").mkdir()
    Path("old/run.json").write_text(run.model_dump_json())
    return Options(resume_dir="old")


def test_a_run_that_began_without_a_price_resumes_once_the_line_is_added():
    resume = stored_run("partial")
    add_the_advised_line(resolve(resume))
    assert not checked_rates(resolve(resume))["hosted"].free


def test_a_complete_run_calls_nobody_and_needs_no_price():
    assert checked_rates(resolve(stored_run("complete")))["hosted"] is None
