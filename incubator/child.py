"""Child processes: the one way in which we start them, stop them, and have them end with their parent.

A child is stopped through a file, and notices its parent's end by looking. Signals would not do, since on
Windows they kill. Nor would a pipe: there, a pending read blocks imports and the start of other processes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

# The parent's id and the child's folder. What the child starts by other means inherits them.
_PARENT, _FOLDER = "INCUBATOR_PARENT", "INCUBATOR_CHILD_FOLDER"
_STOP = "stop"
POLL_SECONDS = 0.1


class Child:
    """One of our modules, run with a temporary folder of its own. Ctrl-C does not reach it."""

    process: subprocess.Popen[bytes]

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="incubator-"))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `close`)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, module: str, *arguments: object, env: Mapping[str, str], **options: Any) -> None:
        """`options` are Popen's. By default there is no input, and the output goes to `log`."""
        # Not multiprocessing, which would run the caller's script again.
        command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        options = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log, **options}
        # Away from the user's files, and not in `folder`: Windows removes none that a process works in.
        options.setdefault("cwd", Path(__file__).parent)
        self.process = subprocess.Popen(
            command,
            env={**env, "PYTHONPATH": search_path, _PARENT: str(os.getpid()), _FOLDER: str(self.folder)},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **options,
        )

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def family(self) -> list[psutil.Process]:
        """The child and its descendants. On Windows, a venv's Python starts the real one."""
        with suppress(psutil.Error):
            if self.is_running:
                child = psutil.Process(self.process.pid)
                return [child, *child.children(recursive=True)]
        return []

    def log(self) -> str:
        """What it printed. For after its end."""
        self._log.seek(0)
        return self._log.read().decode(errors="replace").strip()

    def last_words(self) -> str:
        return self.log().rpartition("\n")[2][:200] or f"exit code {self.process.returncode}"

    def ask_to_stop(self) -> None:
        _ask_to_stop(self.folder)

    def kill(self) -> None:
        """Safe from any thread. On return, its files are closed."""
        descendants = self.family()[1:]
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        self.process.kill()
        self.process.wait()
        psutil.wait_procs(descendants, timeout=5)

    def close(self, grace_seconds: float = 0) -> None:
        if hasattr(self, "process"):
            if grace_seconds:
                self.ask_to_stop()
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(grace_seconds)
            self.kill()
            for pipe in filter(None, (self.process.stdin, self.process.stdout)):
                with suppress(OSError):
                    pipe.close()
        self._log.close()
        # A virus scanner may still hold a file, and that is no reason to fail.
        shutil.rmtree(self.folder, ignore_errors=True)


# What follows is called in the child.


def end_with_parent() -> None:
    when_stopped(leave)


def when_stopped(action: Callable[[], object]) -> None:
    """Calls `action` on another thread once the parent asks, or ends in any way, kill -9 included."""

    def watch(parent_id: int, request: Path) -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while is_alive(parent) and not request.exists():
                time.sleep(POLL_SECONDS)
        action()

    watched = int(os.environ[_PARENT]), Path(os.environ[_FOLDER], _STOP)
    threading.Thread(target=watch, args=watched, daemon=True).start()


def stop_self() -> None:
    """Stops this child, as if its parent had asked."""
    _ask_to_stop(Path(os.environ[_FOLDER]))


def leave(exit_code: int = 1) -> None:
    """Ends at once, and removes the folder, since the parent may be gone."""
    shutil.rmtree(os.environ[_FOLDER], ignore_errors=True)
    os._exit(exit_code)


def _ask_to_stop(folder: Path) -> None:
    # The system may have cleared the folder away, as it does with old temporary files.
    folder.mkdir(mode=0o700, exist_ok=True)
    (folder / _STOP).touch()


def is_alive(process: psutil.Process) -> bool:
    """Whether a process still runs. One that has ended stays listed until its own parent notices."""
    with suppress(psutil.NoSuchProcess):
        if psutil.WINDOWS:
            return process.is_running() and psutil.pid_exists(process.pid)
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
