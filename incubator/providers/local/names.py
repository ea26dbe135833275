"""What a `model` setting names, and which of a repository's files that means."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from incubator.errors import ModelUnavailable

_HUB_PREFIX = re.compile(r"(?:https?://)?(?:huggingface\.co|hf\.co)/")
_HUB_NAME = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)"
    r"(?::(?P<quant>[\w-]+)|(?:/(?:blob|resolve)/main)?/(?P<file>[^?]+\.gguf)(?:\?download=true)?"
    r"|/tree/main|/)?",
    re.ASCII | re.IGNORECASE,
)
_PATH_START = re.compile(r"[./\\~]|[A-Za-z]:[/\\]")
_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
_USUAL_QUANTS = ("Q4_K_M", "Q4_0", "Q4_K_S", "Q5_K_M", "Q6_K", "Q8_0", "BF16", "F16")


@dataclass(frozen=True)
class HubName:
    repo: str
    quant: str | None = None
    file: str | None = None


def parse(model: str) -> Path | HubName:
    # Not `Path.expanduser` alone, which raises for an unknown user.
    try:
        path = Path(model).expanduser().absolute()
    except RuntimeError:
        raise ModelUnavailable("the home folder in its path does not exist") from None
    if path.is_file() or _PATH_START.match(model):
        return path
    prefix = _HUB_PREFIX.match(model)
    match = _HUB_NAME.fullmatch(model[prefix.end() if prefix else 0 :])
    if match and ".." not in model and not match["repo"].lower().endswith(".gguf"):
        return HubName(**match.groupdict())
    if model.lower().endswith(".gguf") and "://" not in model:
        return path
    raise ModelUnavailable("it is none of auto, owner/repo, owner/repo:QUANT, owner/repo/file.gguf or a file")


def gguf_models(files: Collection[str]) -> list[str]:
    """One file per model: the first part of a split one, and no vision projectors or calibration data."""
    return sorted(
        file
        for file in files
        if file.lower().endswith(".gguf")
        and not re.search(r"mmproj|imatrix\.gguf", file, re.IGNORECASE)
        and parts(file)[0] == file
    )


def parts(file: str) -> list[str]:
    """Every file of a model that may be split, first part first."""
    split = _PART.search(file)
    if not split:
        return [file]
    count = max(1, int(split[1]))
    return [_PART.sub(f"-{part:05}-of-{split[1]}", file) for part in range(1, count + 1)]


def pick_gguf(name: HubName, files: Collection[str]) -> str | None:
    """The file that a name means. None when none fits, or when nothing tells several apart."""
    if name.file:
        return parts(name.file)[0] if name.file in files else None
    models = gguf_models(files)
    for quant in [name.quant] if name.quant else _USUAL_QUANTS:
        whole_word = re.compile(rf"(?<![a-z0-9]){re.escape(quant)}(?![a-z0-9_])", re.IGNORECASE)
        if fitting := [file for file in models if whole_word.search(file)]:
            return min(fitting, key=len)
    return models[0] if len(models) == 1 and not name.quant else None
