"""Models from the Hugging Face hub, kept in its standard cache. Import it on first use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from huggingface_hub import HfApi, constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.utils.tqdm import disable_progress_bars

from incubator.errors import ModelUnavailable

ANSWER_SECONDS = 6.0
_REFUSALS = {
    401: "it does not exist, or it is private or gated and needs HF_TOKEN",
    403: "it is gated and needs an HF_TOKEN with access, or this network blocks it",
    404: "it does not exist",
}


def cached_snapshots(repo: str) -> Iterator[tuple[Path, set[str]]]:
    """Each downloaded revision's folder and files, newest first."""
    folders = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}").glob("snapshots/*")
    for folder in sorted(folders, key=lambda folder: folder.stat().st_mtime, reverse=True):
        yield folder, {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def list_files(repo: str) -> set[str]:
    """Ask this first. Unlike a download it is not retried, so a hub that is out of reach shows at once."""
    with _asking():
        return {file.rfilename for file in HfApi().model_info(repo, timeout=ANSWER_SECONDS).siblings or []}


def download(repo: str, files: Sequence[str], notify: Callable[[str], None] | None = None) -> Path:
    """Returns the revision's folder. With `notify` it says the size first, and a terminal shows progress."""
    with _asking(), nullcontext() if notify else disable_progress_bars():
        if notify:
            urls = (hf_hub_url(repo, file) for file in files)
            size = sum(get_hf_file_metadata(url, timeout=ANSWER_SECONDS).size or 0 for url in urls)
            notify(
                f"Downloading {repo} ({size / 1e6:,.0f} MB) to {constants.HF_HUB_CACHE}. This happens once."
            )
        paths = [hf_hub_download(repo, file) for file in files]
    return Path(paths[-1]).parents[files[-1].count("/")]


@contextmanager
def _asking() -> Iterator[None]:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    # The client raises whatever its HTTP library, its Rust downloader or a captive portal's page causes.
    except Exception as error:
        raise ModelUnavailable(_explain(error)) from None


def _explain(error: BaseException) -> str:
    """The client's own messages may hold an address with a password, so they are not passed on."""
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        return _explain(error.__cause__)
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "it is not in the cache, and HF_HUB_OFFLINE is set"
    if isinstance(error, errors.HFValidationError):
        return "it is neither a folder nor a valid name on the model hub"
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        return f"the model hub answered {status} ({_REFUSALS.get(status, 'try again later')})"
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"it could not be saved in {constants.HF_HUB_CACHE} ({error.strerror})"
    return f"the model hub could not be reached, or the download broke off ({type(error).__name__})"
