import pytest

from tests.support.workspace import workspace_client


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path / "home"))
    (tmp_path / "out").mkdir()
    return workspace_client(tmp_path / "out")
