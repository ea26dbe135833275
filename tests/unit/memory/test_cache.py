"""Each text is embedded once, whatever happens to the cache."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incubator.memory import vectors
from incubator.memory.embedding import WordEmbedder
from incubator.memory.search import CompanyIndex
from incubator.memory.vectors import VectorCache
from incubator.schemas.ideas import SourceRow

TEXTS = [f"idea{n} for market{n}" for n in range(5)]


class Counting(WordEmbedder):
    dimensions = 30

    def __init__(self, stop_after=None):
        self.seen = []
        self.stop_after = stop_after

    def embed(self, texts):
        if len(self.seen) == self.stop_after:
            raise KeyboardInterrupt
        self.seen += texts
        return super().embed(texts)


def embedded_by_a_new_run(folder, texts=TEXTS):
    embedder = Counting()
    found = VectorCache(embedder, folder).vectors(texts)
    assert np.array_equal(found, Counting().embed(texts).astype(np.float16))
    return embedder.seen


def test_a_text_is_embedded_once(tmp_path):
    assert embedded_by_a_new_run(tmp_path, TEXTS * 2) == TEXTS
    assert embedded_by_a_new_run(tmp_path, ["new", *reversed(TEXTS)]) == ["new"]


def test_an_edited_companies_file_costs_only_its_changed_rows(tmp_path):
    CompanyIndex(Counting(), tmp_path, [SourceRow(row=n, description=text) for n, text in enumerate(TEXTS)])
    embedder = Counting()
    edited = ["inserted", *TEXTS[:-1], "changed"]
    CompanyIndex(embedder, tmp_path, [SourceRow(row=n, description=text) for n, text in enumerate(edited)])
    assert embedder.seen == ["inserted", "changed"]


def test_many_nights_leave_as_many_files_as_one(tmp_path):
    embedded_by_a_new_run(tmp_path)
    files = set(tmp_path.iterdir())
    for night in range(20):
        embedded_by_a_new_run(tmp_path, [f"night{night}"])
    assert set(tmp_path.iterdir()) == files


@pytest.mark.parametrize(("owner", "name"), [(Counting, "name"), (vectors, "FORMAT_VERSION")])
def test_another_model_or_format_has_its_own_vectors(tmp_path, monkeypatch, owner, name):
    embedded_by_a_new_run(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, "other")
        assert embedded_by_a_new_run(tmp_path) == TEXTS
    assert embedded_by_a_new_run(tmp_path) == []


DAMAGE = {
    "cut short, as by a kill": (lambda data, at: data[:at]),
    "one bit flipped": (lambda data, at: data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]),
    "zeroed, as by a power cut": (lambda data, at: data[:at] + bytes(len(data) - at)),
    "shifted": (lambda data, at: data[:at] + b"junk!" + data[at:]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(data=st.data())
def test_damage_never_gives_a_wrong_vector_and_is_repaired(tmp_path_factory, damage, data):
    folder = tmp_path_factory.mktemp("cache")
    embedded_by_a_new_run(folder)
    [path] = folder.glob("*.db")
    stored = path.read_bytes()
    at = data.draw(st.sampled_from([place for place, byte in enumerate(stored) if byte]))
    path.write_bytes(DAMAGE[damage](stored, at))
    embedded_by_a_new_run(folder)
    embedded_by_a_new_run(folder)
    assert embedded_by_a_new_run(folder) == []


def test_an_interrupted_run_keeps_what_it_had_embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_SAVE_EVERY", 1)
    interrupted = Counting(stop_after=3)
    with pytest.raises(KeyboardInterrupt):
        VectorCache(interrupted, tmp_path).vectors(TEXTS)
    assert sorted(interrupted.seen + embedded_by_a_new_run(tmp_path)) == TEXTS


def test_an_unwritable_cache_only_costs_time(tmp_path):
    (tmp_path / "a file").touch()
    assert embedded_by_a_new_run(tmp_path / "a file" / "cache") == TEXTS


def test_a_lock_that_is_never_released_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_LOCK_SECONDS", 0.01)
    embedded_by_a_new_run(tmp_path)
    with closing(sqlite3.connect(VectorCache(Counting(), tmp_path).path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert embedded_by_a_new_run(tmp_path) == TEXTS
    assert embedded_by_a_new_run(tmp_path) == []


def test_an_open_cache_sees_what_another_run_added(tmp_path):
    embedder = Counting()
    cache = VectorCache(embedder, tmp_path)
    cache.vectors(["mine"])
    embedded_by_a_new_run(tmp_path)
    cache.vectors(TEXTS)
    assert embedder.seen == ["mine"]


def test_concurrent_runs_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "_SAVE_EVERY", 3)
    work = [[*TEXTS, *(f"run{run} idea{n}" for n in range(40))] for run in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda texts: embedded_by_a_new_run(tmp_path, texts), work))
    assert embedded_by_a_new_run(tmp_path, [text for texts in work for text in texts]) == []
