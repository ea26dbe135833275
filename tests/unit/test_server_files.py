"""The files that the servers read: the copy of an empty database, and prefect.yaml."""

import sqlite3
from contextlib import closing

from incubator.hosting.private import load_copy, save_copy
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
