import pytest

from tests.release import program_7c87fc1 as program
from tests.release.recorded import FIXTURES
from tests.support.loopback import Loopback


@pytest.fixture
def server(release, tmp_path, monkeypatch):
    """The vendors of a user of the release, whose folder is the working directory."""
    program.unpack(FIXTURES / release, tmp_path)
    monkeypatch.chdir(tmp_path)
    # No model is here. The stored runs have saved what they found with it, and new ones only warn.
    monkeypatch.setenv("INCUBATOR_EMBEDDING_MODEL", str(tmp_path))
    with Loopback() as server:
        for name, value in program.environment(server).items():
            monkeypatch.setenv(name, value)
        yield server
