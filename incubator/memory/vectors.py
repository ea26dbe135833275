"""Vectors on disk, so that each text is embedded once.

One append-only file per model holds records of a fixed size: the text's hash, its vector and a checksum.
A torn or damaged record fails its checksum and its text is embedded again, so readers need no lock.
"""

import hashlib
import random
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from incubator.memory.embedding import Embedder, Matrix

# Part of the file's name, so installations with different formats can share a folder.
FORMAT_VERSION = 1

_KEY_BYTES = 16
_SAVE_EVERY = 256
_LOCK_SECONDS = 5


class VectorCache:
    """A cache that cannot be read or written costs time, never an error."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        self._embedder = embedder
        model = hashlib.sha256(f"{embedder.name} {embedder.dimensions}".encode()).hexdigest()[:16]
        self.path = folder / f"vectors-v{FORMAT_VERSION}-{model}.bin"
        self._record = np.dtype(
            [("key", f"V{_KEY_BYTES}"), ("vector", "<f2", (embedder.dimensions,)), ("checksum", "<u8")]
        )
        self._known: dict[bytes, NDArray[np.float16]] = {}
        self._bytes_read = 0
        self._busy = threading.Lock()

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """Rounded to half precision whether stored or new, so a cold cache gives the same answers."""
        keys = [hashlib.sha256(text.encode("utf-8", "replace")).digest()[:_KEY_BYTES] for text in texts]
        with self._busy:
            self._catch_up()
            missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}
            self._embed(missing)
            rows = [self._known[key] for key in keys]
        return np.array(rows, np.float32).reshape(len(keys), self._embedder.dimensions)

    def _embed(self, texts: dict[bytes, str]) -> None:
        keys = list(texts)
        starts = list(range(0, len(keys), _SAVE_EVERY))
        # Runs that meet the same cold cache then share the work instead of all doing it.
        random.SystemRandom().shuffle(starts)
        for start in starts:
            self._catch_up()
            if batch := [key for key in keys[start : start + _SAVE_EVERY] if key not in self._known]:
                records = np.zeros(len(batch), self._record)
                records["key"] = batch
                records["vector"] = self._embedder.embed([texts[key] for key in batch])
                records["checksum"] = _checksums(records)
                self._remember(records)
                self._append(records)

    def _catch_up(self) -> None:
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(self._bytes_read)
            data = file.read()
            records = np.frombuffer(data, self._record, len(data) // self._record.itemsize)
            self._bytes_read += records.nbytes
            intact = records["checksum"] == _checksums(records)
            self._remember(records if intact.all() else records[intact])

    def _remember(self, records: NDArray[np.void]) -> None:
        # Two runs can store the same text at once. The first one counts.
        for key, vector in zip(records["key"].tolist(), records["vector"], strict=True):
            self._known.setdefault(key, vector)

    def _append(self, records: NDArray[np.void]) -> None:
        with suppress(OSError):  # Also covers a lock that timed out.
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), _LOCK_SECONDS), self.path.open("ab") as file:
                # A writer that was killed may have left part of a record.
                padding = bytes(-file.tell() % self._record.itemsize)
                file.write(padding + records.tobytes())


def _checksums(records: NDArray[np.void]) -> NDArray[np.uint64]:
    """A weighted sum of the key and the vector, plus one so that a stretch of zeros fails."""
    width = records.itemsize // 2
    words = records.view("<u2").reshape(len(records), width)[:, :-4]
    weights = np.arange(1, width - 3, dtype=np.uint64) ** 3
    sums: NDArray[np.uint64] = np.einsum("ij,j->i", words, weights, dtype=np.uint64)
    return sums + np.uint64(1)
