"""Under the defaults, nothing reaches another user, another machine or the judges unasked."""

import os
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from incubator.cli.app import app
from incubator.config.options import Options, ScreenOptions
from incubator.errors import ConfigError
from incubator.hosting import locate
from incubator.run.opening import resolve
from incubator.store.folder import RunFolder
from incubator.store.home import home

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INCUBATOR_HOME", str(tmp_path / "home"))
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return Path(path).stat().st_mode & 0o777


@posix
def test_a_new_home_is_private_and_so_are_the_decks_in_an_old_one(monkeypatch):
    assert mode(home()) == 0o700
    Path("old/decks").mkdir(parents=True)
    monkeypatch.setenv("INCUBATOR_HOME", "old")
    assert (mode(home()), mode("old/decks")) == (0o755, 0o700)


@posix
def test_a_new_out_is_private_and_one_that_was_made_for_sharing_stays_shared():
    Path("shared").mkdir()
    for out in ("out", "shared"):
        RunFolder(Path(out, "run_a"), simulated=True).release()
    assert [mode(path) for path in ("out", "shared", "shared/run_a")] == [0o700, 0o755, 0o755]


@pytest.mark.parametrize(
    ("profile", "stated", "used"),
    [
        ("https://api.prefect.example/api", None, "private"),
        ("http://127.0.0.1.prefect.example/api", None, "private"),
        ("http://localhost:4300/api", None, "http://localhost:4300/api"),
        (None, "https://api.prefect.example/api", "https://api.prefect.example/api"),
    ],
)
def test_a_profile_never_sends_a_run_to_another_machine(monkeypatch, profile, stated, used):
    monkeypatch.setenv("PREFECT_API_URL", stated or "")
    monkeypatch.setattr(locate, "_configured_url", lambda: profile)
    monkeypatch.setattr(locate, "is_up", lambda _: True)
    monkeypatch.setattr(locate._PRIVATE, "start", lambda: locate.Server("private"))
    notices = []

    assert locate.find_server(notices.append).api_url == used
    assert ("Set PREFECT_API_URL" in str(notices)) == (used == "private")


@pytest.mark.parametrize(
    "options", [ScreenOptions(["a.csv", ""]), ScreenOptions([" "]), Options(out=""), Options(thesis=" ")]
)
def test_an_empty_path_is_refused_as_a_parameter(options):
    with pytest.raises(ConfigError, match="path is empty"):
        resolve(options)


@pytest.mark.parametrize(
    "words",
    [
        ["screen", "", "--estimate-cost"],
        ["screen", "a.csv", " ", "--estimate-cost"],
        ["run", "--out", "", "--estimate-cost"],
        ["run", "--companies=", "--estimate-cost"],
        ["develop", "", "a", "--estimate-cost"],
        ["ideas", ""],
        ["history", "--out", ""],
    ],
)
def test_an_empty_path_is_refused_as_an_argument(words):
    assert "path is empty" in str(CliRunner().invoke(app, words).exception)


@pytest.mark.parametrize("deals", ['""', '[""]', '[" "]'])
def test_an_empty_path_in_the_config_is_dropped(deals):
    Path("pipeline.yaml").write_text(f"pipeline:\n  deals: {deals}\n")
    assert not resolve(ScreenOptions(use_mock=True)).options.paths
