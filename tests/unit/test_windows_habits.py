"""What Windows does differently, as far as it can be shown on any system."""

import ntpath
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from incubator import errors
from incubator.deals.reading import read_deals
from incubator.errors import ConfigError
from incubator.report.portfolio import rounds
from incubator.store import files


@pytest.mark.parametrize(("locked", "left"), [(3, "new"), (100, "old")])
def test_a_brief_lock_is_outwaited_and_a_lasting_one_loses_nothing(tmp_path, monkeypatch, locked, left):
    (path := tmp_path / "run.json").write_text("old")
    refusals, replace = [PermissionError()] * locked, Path.replace

    def replace_unless_locked(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda _: None))
    if left == "new":
        files.write_whole(path, "new")
    else:
        with pytest.raises(PermissionError):
            files.write_whole(path, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == [left]


@pytest.mark.parametrize(
    ("path", "word"),
    [(r"C:\out\run_1-a", r"C:\out\run_1-a"), (r"C:\My runs", r'"C:\My runs"'), (r"C:\R&D", r'"C:\R&D"')],
)
def test_advice_quotes_a_path_as_cmd_reads_it(monkeypatch, path, word):
    monkeypatch.setattr(errors, "sys", SimpleNamespace(platform="win32"))
    assert errors.for_shell(PureWindowsPath(path)) == word


def test_a_pattern_names_the_files_that_match_it(tmp_path):
    (folder := tmp_path / "deals [2026]").mkdir()
    for name in ("b.csv", "a.csv", "c.tsv"):
        (folder / name).write_text(f"name,description\nFirm {name},We sell {name} to roofers in Leeds.\n")
    assert [path.name for path in read_deals([folder / "*.csv"], {}).sheets] == ["a.csv", "b.csv"]
    with pytest.raises(ConfigError, match="There is no file"):
        read_deals([folder / "*.pdf"], {})


def test_a_run_on_another_drive_is_linked_by_its_whole_address(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "os", SimpleNamespace(path=ntpath, sep="\\"))
    link = rounds.origin_link(SimpleNamespace(folder="Y:"), SimpleNamespace(folder=str(tmp_path)))
    assert link == (tmp_path / "report.html").as_uri()
