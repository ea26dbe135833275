"""Finds an ONNX embedding model on disk, and downloads it the first time."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POOLING = "1_Pooling/config.json"

_WEIGHTS = "onnx/model.onnx"
_REQUIRED = ("tokenizer_config.json", "tokenizer.json", _WEIGHTS)
_OPTIONAL = ("config.json", "special_tokens_map.json", POOLING)
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def locate(source: str) -> Path:
    """`source` is a folder or a hub repository. One that is cached costs no request."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder.absolute()
    if not _HUB_NAME.fullmatch(source):
        raise FileNotFoundError("it is neither a folder nor a hub name such as owner/model")
    return _cached(source) or _download(source)


def weights(folder: Path) -> Path:
    for name in (_WEIGHTS, "model.onnx"):
        if (folder / name).is_file():
            return folder / name
    raise FileNotFoundError(f"the folder has neither {_WEIGHTS} nor model.onnx")


def cause(error: Exception) -> str:
    """One short line. Addresses are left out, since a mirror's may hold a password."""
    if status := _status(error):
        return f"the hub answered {status}"
    first_line = next(iter(str(error).strip().splitlines()), type(error).__name__)
    return re.sub(r"\w+://\S+", "the hub", first_line)[:200].rstrip(".")


def _status(error: BaseException | None) -> int | None:
    if error is None:
        return None
    return getattr(getattr(error, "response", None), "status_code", None) or _status(error.__cause__)


def _cached(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(repository, name) for name in _REQUIRED]
    return Path(str(found[0])).parent if all(isinstance(path, str) for path in found) else None


def _download(repository: str) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    constants.HF_HUB_DISABLE_TELEMETRY = True
    with _quiet_hub():
        # A download retries a dead hub for minutes. This asks once.
        get_hf_file_metadata(hf_hub_url(repository, _WEIGHTS), timeout=constants.HF_HUB_ETAG_TIMEOUT)
        for name in _OPTIONAL:
            try:
                hf_hub_download(repository, name)
            except EntryNotFoundError as error:
                # An outage must not pass for a model that has no such file. Mirrors say 403 for that.
                if _status(error) not in (403, 404):
                    raise
        # The weights come last, so a download that broke off never looks cached.
        paths = [hf_hub_download(repository, name) for name in _REQUIRED]
    return Path(paths[0]).parent


@contextmanager
def _quiet_hub() -> Iterator[None]:
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    logger = logging.getLogger("huggingface_hub")
    level, had_bars = logger.level, not are_progress_bars_disabled()
    logger.setLevel(logging.CRITICAL)
    if had_bars:
        disable_progress_bars()
    try:
        yield
    finally:
        logger.setLevel(level)
        if had_bars:
            enable_progress_bars()
