"""Vectors in an SQLite file, so that each text is embedded once."""

import hashlib
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from incubator.memory.embedding import Embedder, Matrix

# Part of the file's name, so installations with different formats can share a folder.
FORMAT_VERSION = 2

_SAVE_EVERY = 256
_LOCK_SECONDS = 5


class VectorCache:
    """Embeds texts that it has not seen. A file that cannot be read or written costs time, never an error."""

    def __init__(self, embedder: Embedder, folder: Path) -> None:
        self._embedder = embedder
        self.path = folder / f"vectors-v{FORMAT_VERSION}.db"

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """A row for each text. New ones are rounded as stored ones are, so a cold cache answers the same."""
        rows = b"".join(self._batch(texts[at : at + _SAVE_EVERY]) for at in range(0, len(texts), _SAVE_EVERY))
        return np.frombuffer(rows, "<f2").astype(np.float32).reshape(len(texts), self._embedder.dimensions)

    def _batch(self, texts: Sequence[str]) -> bytes:
        model = f"{self._embedder.name} {self._embedder.dimensions}"
        keys = [hashlib.sha256(ascii((model, text)).encode()).digest()[:16] for text in texts]
        stored = self._execute(f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})", keys)
        found = {key: row for key, row, crc in stored if isinstance(row, bytes) and zlib.crc32(row) == crc}
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            rows = self._embedder.embed(list(missing.values())).astype("<f2")
            found |= {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
            values = [value for key in missing for value in (key, found[key], zlib.crc32(found[key]))]
            self._execute(f"REPLACE INTO vectors VALUES {','.join(['(?, ?, ?)'] * len(missing))}", values)
        return b"".join(found[key] for key in keys)

    def _execute(self, statement: str, values: Sequence[object]) -> list[tuple[bytes, object, int]]:
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with closing(sqlite3.connect(self.path, _LOCK_SECONDS)) as database, database:
                    database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector, crc)")
                    return database.execute(statement, values).fetchall()
            except (sqlite3.DatabaseError, UnicodeError) as error:
                if getattr(error, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY:
                    self.path.unlink()  # It is damaged, and the next statement begins a new one.
        return []
