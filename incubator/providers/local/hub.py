"""Files from the Hugging Face hub, kept in its standard cache."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils.tqdm import tqdm

from incubator.providers.local.names import Unavailable
from incubator.providers.local.progress import download_progress, size_text

ANSWER_SECONDS = 6.0
_SPARE_BYTES = 200_000_000
_REFUSALS = {
    401: "it does not exist, or it is private or gated and needs HF_TOKEN",
    403: "it is gated and needs an HF_TOKEN with access, or this network blocks it",
    404: "it does not exist",
}


def cache_folder() -> Path:
    return Path(constants.HF_HUB_CACHE)


def cached_snapshots(repo: str) -> Iterator[tuple[Path, set[str]]]:
    """Each downloaded revision's folder and files, newest first."""
    folders = (cache_folder() / f"models--{repo.replace('/', '--')}").glob("snapshots/*")
    for folder in sorted(folders, key=lambda folder: folder.stat().st_mtime, reverse=True):
        yield folder, {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def require_space(folder: Path, size: int) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    free = shutil.disk_usage(existing).free
    if free < size + _SPARE_BYTES:
        raise Unavailable(
            f"it needs {size_text(size + _SPARE_BYTES)} of disk in {folder}, which has {size_text(free)} free"
        )


class Repository:
    """Opening one is a single request with no retries, so a hub that is out of reach shows at once."""

    def __init__(self, repo: str) -> None:
        self.repo = repo
        with _hub_errors():
            info = HfApi().model_info(repo, timeout=ANSWER_SECONDS)
        self.files = {sibling.rfilename for sibling in info.siblings or []}

    def sizes(self, files: list[str]) -> dict[str, int]:
        urls = {file: hf_hub_url(self.repo, file) for file in files}
        with _hub_errors():
            return {
                file: get_hf_file_metadata(url, timeout=ANSWER_SECONDS).size or 0
                for file, url in urls.items()
            }

    def fetch(self, file: str, show: Callable[[int], None] = lambda done: None) -> Path:
        with _hub_errors():
            path = hf_hub_download(self.repo, file, tqdm_class=_reporter(show))
        return Path(path)

    def download(self, sizes: dict[str, int], notify: Callable[[str], None]) -> list[Path]:
        total = sum(sizes.values())
        require_space(cache_folder(), total)
        notify(f"Downloading {self.repo} ({size_text(total)}) to {cache_folder()}. This happens once.")
        paths = []
        finished = 0
        with download_progress(total) as show:

            def show_file(done: int) -> None:
                show(finished + done)

            for file, size in sizes.items():
                paths.append(self.fetch(file, show_file))
                finished += size
                show(finished)
        return paths


def _reporter(show: Callable[[int], None]) -> type[tqdm]:
    """The hub client reports progress only to a tqdm class, so this one passes it on and draws nothing."""

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._written = self._received = 0

        def update(self, n: int = 1) -> None:
            self._written += n
            show(max(self._written, self._received))

        # Xet downloads write well behind what they receive, and report both.
        def update_transfer(self, n: int = 1) -> None:
            self._received += n
            self.update(0)

        def set_postfix_str(self, *args: Any, **options: Any) -> None: ...

        set_transfer_postfix_str = set_postfix_str

    return Reporter


@contextmanager
def _hub_errors() -> Iterator[None]:
    try:
        yield
    # The client raises whatever its HTTP library, its Rust downloader or a captive portal's page causes.
    except Exception as error:
        raise Unavailable(_explain(error)) from None


def _explain(error: BaseException) -> str:
    """The client's own messages may hold an address with a password, so they are not passed on."""
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        return _explain(error.__cause__)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not in the cache, and HF_HUB_OFFLINE is set"
    if isinstance(error, errors.HFValidationError):
        return "that is not a valid name on the model hub"
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        return f"the model hub answered {status} ({_REFUSALS.get(status, 'try again later')})"
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"it could not be saved in {cache_folder()} ({error.strerror})"
    return f"the model hub could not be reached, or the download broke off ({type(error).__name__})"
