"""Turns texts into unit vectors, on this machine."""

import hashlib
import json
import os
import threading
import zlib
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from incubator.errors import ModelUnavailable
from incubator.memory.covered import content_words

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_VARIABLE = "INCUBATOR_EMBEDDING_MODEL"
WEIGHTS = "onnx/model.onnx"
POOLING = "1_Pooling/config.json"
# The weights come last, so a download that broke off never looks cached.
_FILES = (
    "config.json",
    "special_tokens_map.json",
    POOLING,
    "tokenizer_config.json",
    "tokenizer.json",
    WEIGHTS,
)

Matrix = NDArray[np.float32]

# fastembed keeps custom models in one list for the whole process.
_registering = threading.Lock()


class EmbedderUnavailable(Exception):
    """The model could not be downloaded or loaded. The message names the cause and the fix."""


class Embedder(Protocol):
    name: str
    """A name that differs whenever the vectors would, so it can key a cache."""
    dimensions: int

    def embed(self, texts: Sequence[str]) -> Matrix:
        """One row of unit length per text. Safe to call from several threads."""


def load_embedder(*, simulated: bool) -> Embedder:
    if simulated:
        return WordEmbedder()
    if find_spec("fastembed") is None:
        raise EmbedderUnavailable(
            "The embedding model needs the fastembed package, which is not installed: it cannot be on "
            "Windows on ARM, or on the newest Pythons. Elsewhere, install incubator on Python 3.13."
        )
    source = os.environ.get(MODEL_VARIABLE, "").strip() or DEFAULT_MODEL
    remedy = "Allow one download from huggingface.co"
    try:
        folder = locate(source)
        remedy = f"Repair or replace the files in {folder}"
        files = (path for path in (folder / WEIGHTS, folder / POOLING, *folder.glob("*")) if path.is_file())
        return _loaded(source, folder, frozenset((path, path.stat().st_mtime_ns) for path in files))
    except Exception as error:  # tokenizers and onnxruntime share no base class.
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise EmbedderUnavailable(
            f"The embedding model {source} could not be loaded ({cause}). "
            f"{remedy}, or set {MODEL_VARIABLE} to a folder with the model."
        ) from None


@lru_cache(maxsize=1)
def _loaded(source: str, folder: Path, _files: frozenset[tuple[Path, int]]) -> "OnnxEmbedder":
    """A program that starts many runs holds one copy, until the files change."""
    return OnnxEmbedder(source, folder)


def locate(source: str) -> Path:
    """The folder of a model, given as a folder or a hub repository. A cached one costs no request."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder.absolute()

    from incubator.store import hub

    for folder, files in hub.cached_snapshots(source):
        if files >= {"tokenizer.json", WEIGHTS}:
            return folder
    if WEIGHTS not in (files := hub.list_files(source)):
        raise ModelUnavailable(f"it has no {WEIGHTS}")
    return hub.download(source, [file for file in _FILES if file in files])


class WordEmbedder:
    """Hashed words, for simulated runs: no download, and no notion of a synonym."""

    name = "hashed-words-1"
    dimensions = 512

    def embed(self, texts: Sequence[str]) -> Matrix:
        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in set(content_words(text)) or {text}:
                code = zlib.crc32(word.encode("utf-8", "replace"))
                vector[code % self.dimensions] += 1 if code >> 31 else -1
        return _unit(vectors)


class OnnxEmbedder:
    def __init__(self, source: str, folder: Path) -> None:
        # Importing fastembed first also switches onnxruntime's telemetry off.
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        weights = folder / (WEIGHTS if (folder / WEIGHTS).is_file() else "model.onnx")
        pooling = PoolingType.CLS if _pools_first_token(folder) else PoolingType.MEAN
        self.name = f"{Path(source).name}@{_fingerprint(weights, folder / 'tokenizer.json', pooling)}"
        registered = f"incubator/{self.name}/{weights.relative_to(folder).as_posix()}"
        with _registering:
            if all(model["model"] != registered for model in TextEmbedding.list_supported_models()):
                TextEmbedding.add_custom_model(
                    registered,
                    pooling=pooling,
                    normalization=False,
                    sources=ModelSource(hf=source),
                    dim=0,
                    model_file=weights.relative_to(folder).as_posix(),
                )
        self._model = TextEmbedding(
            registered, cache_dir=str(folder), specific_model_path=str(folder), cuda=False
        )
        self._busy = threading.Lock()
        self.dimensions = len(next(iter(self._model.embed("a first text"))))

    def embed(self, texts: Sequence[str]) -> Matrix:
        # The tokenizer refuses half a surrogate pair, which JSON can carry.
        clean = [text.encode("utf-8", "replace").decode() for text in texts]
        with self._busy:
            rows = list(self._model.embed(clean, batch_size=32))
        return _unit(np.array(rows, np.float32).reshape(len(texts), self.dimensions))


def _pools_first_token(folder: Path) -> bool:
    path = folder / POOLING
    return path.is_file() and bool(json.loads(path.read_bytes()).get("pooling_mode_cls_token"))


def _fingerprint(weights: Path, tokenizer: Path, pooling: str) -> str:
    digest = hashlib.sha256(pooling.encode())
    for path in (weights, tokenizer):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def _unit(vectors: Matrix) -> Matrix:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors
