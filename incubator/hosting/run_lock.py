"""Proof that a deployed run's process lives: a lock in the output folder, which all workers share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout
from prefect import get_run_logger

from incubator.config.checks import checked_path
from incubator.store.files import make_private

LOCKS = ".running"


@contextmanager
def holding_run_lock(out: str, flow_run_id: UUID) -> Iterator[None]:
    """A second process for the same flow run waits here, and then finds the work done."""
    path = _path(out, flow_run_id)
    with ExitStack() as stack:
        # A folder that cannot be written to is refused later, with the fix.
        with suppress(OSError):
            if is_alive(out, flow_run_id):
                get_run_logger().warning("An earlier attempt at this run is still at work. Waiting for it.")
            make_private(path.parent.parent)
            path.parent.mkdir(exist_ok=True)
            stack.enter_context(FileLock(path).acquire(poll_interval=0.5))
            stack.callback(_remove, path)
        yield


def is_alive(out: str, flow_run_id: UUID) -> bool:
    path = _path(out, flow_run_id)
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True


def _path(out: str, flow_run_id: UUID) -> Path:
    return checked_path("out", out) / LOCKS / f"{flow_run_id}.lock"


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
