"""What the tests of the process share."""

import csv
import os
import threading
from contextlib import contextmanager

import pytest

from incubator.memory.embedding import EmbedderUnavailable, load_embedder
from tests.support.studio import Studio

# Only reached when the product is wrong, so it can be generous.
GIVE_UP_SECONDS = 60


@contextmanager
def shared_studio(tmp_path_factory):
    """The `studio` fixture, for a run that a whole module reads."""
    folder, before = tmp_path_factory.mktemp("studio"), dict(os.environ)
    try:
        with pytest.MonkeyPatch.context() as patch, Studio(folder) as studio:
            patch.chdir(folder)
            yield studio
    finally:
        os.environ.clear()
        os.environ.update(before)


class Meeting:
    """Holds calls in the server until `size` of them are in flight together. Later ones pass."""

    def __init__(self, size):
        self.size, self.arrived, self.met = size, 0, False
        self._over = threading.Event()
        self._lock = threading.Lock()

    def attend(self):
        with self._lock:
            self.arrived += 1
            if self.arrived == self.size and not self._over.is_set():
                self.met = True
                self._over.set()
        self._over.wait(GIVE_UP_SECONDS)
        self._over.set()


def one(call, name):
    [quoted] = call.material(name)
    return quoted


def round_of(call):
    return int(call.user.rpartition("This is round ")[2].partition(".")[0])


def pairs(rows, *fields):
    return [tuple(row[field] for field in fields) for row in rows]


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def need_embedding_model():
    try:
        load_embedder(simulated=False)
    except EmbedderUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
