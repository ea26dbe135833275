"""The files that the servers read: the copy of an empty database, prefect.yaml and runs' folders."""

import sqlite3
from contextlib import closing

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from incubator.hosting.private import load_copy, save_copy
from incubator.hosting.ui_server import report_route
from tests.support import ROOT


def test_the_package_holds_a_true_copy_of_the_deployments():
    """Not a symlink, which Git on Windows checks out as a line of text."""
    packaged = ROOT / "incubator" / "hosting" / "prefect.yaml"
    assert not packaged.is_symlink()
    assert packaged.read_bytes() == (ROOT / "prefect.yaml").read_bytes()


def test_a_copy_of_the_database_loads_whole_or_not_at_all(tmp_path):
    def loaded():
        with closing(sqlite3.connect(":memory:")) as database:
            return load_copy(database, copy), list(database.iterdump())

    copy = tmp_path / "cache" / "copy"
    nothing = loaded()
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("create table a (b); create index c on a (b); insert into a values ('d');")
        save_copy(database, copy)
        whole = (True, list(database.iterdump()))
    assert (nothing[0], loaded()) == (False, whole)

    sound = copy.read_bytes()
    for place in range(len(sound)):
        for damaged in (sound[:place], sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :]):
            copy.write_bytes(damaged)
            assert loaded() in (nothing, whole)


@pytest.mark.parametrize(
    ("path", "status"),
    [("a/report.html", 200), ("b/report.html", 404), ("a/%2e%2e/.env", 404), ("%2e%2e/.env", 404)],
)
def test_only_the_folders_of_listed_runs_are_served(tmp_path, path, status):
    for name, text in {"run/report.html": "hi", ".env": "key", "reports/a": str(tmp_path / "run")}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    client = TestClient(Starlette(routes=[report_route(tmp_path / "reports")]))
    assert client.get(f"/reports/{path}").status_code == status
