import os

import pytest
from hypothesis import settings

from tests.support.studio import Studio

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def apart_from_the_user(tmp_path_factory):
    """No test may spend a real key, write to a real ledger or touch the user's Prefect."""
    kept = ("INCUBATOR_TEST_POSTGRES",)
    prefixes = ("PREFECT_", "INCUBATOR_", "OPENAI_", "ANTHROPIC_", "DEEPSEEK_", "GEMINI_", "OPENROUTER_")
    for name in [name for name in os.environ if name.startswith(prefixes) and name not in kept]:
        del os.environ[name]
    home = tmp_path_factory.mktemp("home")
    os.environ |= {"PREFECT_HOME": str(home / "prefect"), "INCUBATOR_HOME": str(home), "DO_NOT_TRACK": "1"}


@pytest.fixture(autouse=True)
def restored_environment():
    """A run loads `.env` into the process, which must not reach the next test."""
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def studio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Studio(tmp_path) as studio:
        yield studio
