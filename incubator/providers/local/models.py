"""From a `model` setting to a GGUF file on this machine."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from incubator.errors import ModelUnavailable, ProviderDown
from incubator.providers.local.machine import FALLBACKS, choose, suiting, this_machine
from incubator.providers.local.names import HubName, gguf_models, parse, parts, pick_gguf
from incubator.store.files import move
from incubator.store.home import home

AUTO = "auto"
WAYS_OUT = (
    "Set a vendor's API key (such as OPENAI_API_KEY), name a GGUF file as the provider's `model`, "
    "or take the simulated tour with --use-mock."
)

_TINY = "a tiny model that only demonstrates the process: its ideas, scores and rankings mean nothing"
# By what docs/check.md and docs/backtest.md measure.
_WEAKNESSES = {
    "smollm2-135m": _TINY,
    "smollm2-360m": _TINY,
    "smollm2-1.7b": "a small model and a weak judge: base no decision on its scores or rankings",
}

# Part of a converted file's name. Raise it when the converter's output changes.
_CONVERSION_VERSION = 1
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_WEIGHTS = re.compile(r"model(?:-\d{5}-of-(\d{5}))?\.safetensors")

Notify = Callable[[str], None]


@dataclass(frozen=True)
class LocalModel:
    name: str
    """Given as `model` again, this names the same weights."""
    path: Path
    warning: str | None = None


def prepare(model: str, notify: Notify) -> LocalModel:
    """Find, download or convert `model`. Only "auto" is ever swapped for another. Raises ProviderDown."""
    if find_spec("xllamacpp") is None:
        raise ProviderDown(
            "A local model needs the xllamacpp package, which is not installed: it has no wheel for Windows "
            "on ARM. Set a vendor's API key, or list a server such as Ollama under `providers`."
        )
    model = model.strip()
    if model.lower() == AUTO:
        return _prepare_auto(notify)
    try:
        found = _obtain(model, notify)
    except ModelUnavailable as cause:
        raise ProviderDown(f"The local model {model} cannot be used: {cause}. {WAYS_OUT}") from None
    return _with_warning(found, "this run's settings name it")


def _prepare_auto(notify: Notify) -> LocalModel:
    machine = this_machine()
    default = choose(machine)
    try:
        found = _obtain(default.name, notify)
    except ModelUnavailable as cause:
        why = f"the default model, {default.name}, could not be downloaded: {cause}"
    else:
        notify(f"Chose {default.name} for this machine ({machine}).")
        return found
    # A smaller one may be in the cache, when nothing can be downloaded.
    for fallback in suiting(machine, FALLBACKS):
        try:
            return _with_warning(_obtain(fallback.name, notify), why)
        except ModelUnavailable as cause:
            nor = f"Nor could {fallback.name}: {cause}"
    raise ProviderDown(f"No local model can be used. First, {why}. {nor}. {WAYS_OUT}")


def _with_warning(found: LocalModel, why: str) -> LocalModel:
    for size, weakness in _WEAKNESSES.items():
        if size in found.name.lower():
            return replace(found, warning=f"{found.name} is {weakness}. It is used because {why}.")
    return found


def _obtain(model: str, notify: Notify) -> LocalModel:
    try:
        name = parse(model)
        if isinstance(name, Path):
            found = LocalModel(str(name), name)
        else:
            found = _from_cache(name, notify) or _from_hub(name, notify)
        _check_header(found.path)
    except OSError as error:
        raise ModelUnavailable(f"{error.filename or 'its file'}: {error.strerror or error}") from None
    return found


def _check_header(path: Path) -> None:
    if not path.is_file():
        raise ModelUnavailable(
            f"{path} is a folder, not a file" if path.is_dir() else f"there is no file {path}"
        )
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ModelUnavailable(f"{path} is not a GGUF file")


def _from_cache(name: HubName, notify: Notify) -> LocalModel | None:
    """The cache comes first, so a model that has been used once needs no network and does not change."""
    whole_repo = name == HubName(name.repo)
    if whole_repo and _converted_path(name.repo).exists():
        return LocalModel(name.repo, _converted_path(name.repo))

    from incubator.store import hub

    for folder, files in hub.cached_snapshots(name.repo):
        if (file := pick_gguf(name, files)) and files.issuperset(parts(file)):
            return LocalModel(f"{name.repo}/{file}", folder / file)
        if whole_repo and (weights := _checkpoint_weights(files)):
            return _convert_once(name.repo, folder, weights, notify)
    return None


def _from_hub(name: HubName, notify: Notify) -> LocalModel:
    from incubator.providers.local import convert
    from incubator.store import hub

    files = hub.list_files(name.repo)
    if file := pick_gguf(name, files):
        return LocalModel(f"{name.repo}/{file}", hub.download(name.repo, parts(file), notify) / file)
    if on_offer := gguf_models(files):
        raise ModelUnavailable(
            f"write it as {name.repo}/FILE, with one of these files: {', '.join(on_offer)}"
        )
    if name != HubName(name.repo):
        raise ModelUnavailable(f"{name.repo} has no GGUF file")
    weights = _checkpoint_weights(files)
    if not weights:
        raise ModelUnavailable("it has neither a GGUF file nor safetensors weights with a tokenizer")
    # The small files tell whether the weights are worth downloading.
    convert.check(hub.download(name.repo, sorted(files & {*_DESCRIPTIONS, "chat_template.jinja"})))
    return _convert_once(name.repo, hub.download(name.repo, weights, notify), weights, notify)


def _checkpoint_weights(files: Collection[str]) -> list[str]:
    """Empty unless `files` hold a whole checkpoint."""
    shards = [match for file in sorted(files) if (match := _WEIGHTS.fullmatch(file))]
    if not shards or not all(file in files for file in _DESCRIPTIONS):
        return []
    if "model.safetensors" in files:
        return ["model.safetensors"]
    return [shard[0] for shard in shards] if len(shards) == int(shards[0][1]) else []


def _converted_path(repo: str) -> Path:
    return home() / "models" / f"{repo.replace('/', '--')}.v{_CONVERSION_VERSION}.Q8_0.gguf"


def _convert_once(repo: str, folder: Path, weights: list[str], notify: Notify) -> LocalModel:
    from filelock import FileLock

    from incubator.providers.local import convert

    target = _converted_path(repo)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            notify(f"Converting {repo} to {target}. This happens once.")
            # One name for the draft, so that what a killed process left is overwritten.
            draft = target.with_suffix(".draft")
            try:
                convert.convert(folder, weights, draft)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                move(draft, target)
            finally:
                draft.unlink(missing_ok=True)
    return LocalModel(repo, target)
