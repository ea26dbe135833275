import os
import runpy
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from incubator.run.signals import STOP_SIGNALS
from tests.support.studio import Studio

# Tests run side by side, where numpy's own threads would only spin waiting for each other.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The date is in every prompt, and the loopback server answers by the prompt.
os.environ["TEST_DAY"] = "2027-01-04"
_STARTUP = str(Path(__file__).parent / "support" / "startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (os.environ.get("PYTHONPATH"), _STARTUP)))
runpy.run_path(f"{_STARTUP}/sitecustomize.py")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LONGEST_FIRST = ["test_cohorts_cluster", "test_serve", "test_deployment", "test_local_run", "test_interrupts"]
# Of the tests that start Prefect, these run with the quick ones.
QUICK_WHOLE_RUNS = ["test_default", "test_screen", "test_stored_ledger", "test_stored_screens"]


def pytest_configure(config):
    if not (config.option.markexpr or config.option.keyword or config.option.file_or_dir):
        config.option.markexpr = "not slow"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        starts_prefect = item.path.parent.name in ("process", "hosting", "release")
        if starts_prefect and item.path.stem not in QUICK_WHOLE_RUNS:
            item.add_marker(pytest.mark.slow)
    # A long test that is left to the end runs beside idle cores.
    places = {name: place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session", autouse=True)
def apart_from_the_user(tmp_path_factory):
    """No test may spend a real key, write to a real ledger or touch the user's Prefect."""
    kept = ("INCUBATOR_TEST_POSTGRES",)
    prefixes = ("PREFECT_", "INCUBATOR_", "OPENAI_", "ANTHROPIC_", "DEEPSEEK_", "GEMINI_", "OPENROUTER_")
    prefixes += ("TAVILY_", "EXA_")
    for name in [name for name in os.environ if name.startswith(prefixes) and name not in kept]:
        del os.environ[name]
    home = tmp_path_factory.mktemp("home")
    os.environ |= {"PREFECT_HOME": str(home / "prefect"), "INCUBATOR_HOME": str(home), "DO_NOT_TRACK": "1"}


@pytest.fixture(autouse=True)
def restored_process():
    """A run loads `.env`, and the command ignores signals as it exits. Neither may reach the next test."""
    before = dict(os.environ)
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Studio(tmp_path) as studio:
        yield studio
