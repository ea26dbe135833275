"""Child processes. This file is the child too."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from incubator.child import Child, end_with_parent, is_alive, leave, when_stopped

THIS = "tests.unit.test_child"
PARENT = f"""
import os, time
from incubator.child import Child
child = Child()
child.start({THIS!r}, "idle", child.folder / "ready", env=os.environ)
print(child.process.pid, child.folder, flush=True)
time.sleep(600)
"""


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_child_ends_and_takes_its_folder_along_when_its_parent_is_killed():
    root = Path(__file__).parents[2]
    with subprocess.Popen([sys.executable, "-c", PARENT], cwd=root, stdout=subprocess.PIPE) as parent:
        pid, folder = parent.stdout.readline().decode().strip().split(" ", 1)
        child = psutil.Process(int(pid))
        until(Path(folder, "ready").exists)
        parent.kill()
        until(lambda: not is_alive(child))
    assert not Path(folder).exists()


def test_a_child_that_is_asked_to_stop_has_its_say_first():
    with Child() as child:
        child.start(THIS, "polite", env=os.environ)
        child.ask_to_stop()
        assert (child.process.wait(120), child.last_words()) == (7, "saved")


def test_closing_ends_the_descendants_and_removes_the_files_that_they_held():
    with Child() as child:
        child.start(THIS, "parent", child.folder / "ready", env=os.environ)
        until((child.folder / "ready").exists)
        family = child.family()
    assert len(family) > 1
    assert not any(map(is_alive, family))
    assert not child.folder.exists()


if __name__ == "__main__":
    if sys.argv[1] == "polite":
        when_stopped(lambda: print("saved", flush=True) or leave(7))
    elif sys.argv[1] == "parent":
        holder = "import sys, time; file = open(sys.argv[1], 'w'); time.sleep(600)"
        subprocess.Popen([sys.executable, "-c", holder, sys.argv[2]])
    else:
        end_with_parent()
        Path(sys.argv[2]).touch()
    time.sleep(600)
