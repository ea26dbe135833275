"""What the tests of faults, resume and spend ask of a run and of the server that it called."""

import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil

from tests.support.studio import records

PAIR = ("openai", "anthropic")
TRIO = (*PAIR, "gemini")
TINY = {"ideas_per_provider": 1, "max_iterations": 1}
# Each of two founders has one call of each step but selection.
TINY_PAIR_CALLS = 12
LONG_WAIT = 180

_SCORED = {
    "stage1_feedback.jsonl": ("reviewer_provider", "top_strength", "score"),
    "stage2_all_reviews.jsonl": ("reviewer_provider", "issues", "readiness_score"),
    "stage3_decisions.jsonl": ("investor_provider", "would_change_mind", "conviction_score"),
}


def wait_until(condition):
    deadline = time.monotonic() + LONG_WAIT
    while not (found := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)
    return found


def only_run(studio):
    [folder] = studio.out.glob("run_*")
    return folder


def scores(studio, folder):
    """Each stored score, beside the one that the server gave with that record's words."""
    pairs = []
    for name, (judge, words, score) in _SCORED.items():
        meant = {
            (call.provider, str(call.answer[words])): call.answer[score]
            for call in studio.calls()
            if call.answer and score in call.answer
        }
        pairs += [(row[score], meant.get((row[judge], str(row[words])))) for row in records(folder, name)]
    return pairs


def repeated(studio):
    """How many calls were served again after the server had answered them well."""
    return sum(count - 1 for count in Counter(call.id for call in studio.answered()).values())


def stage_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("stage*.jsonl")}


class Hold:
    """A server's `latency` that keeps the chosen calls in flight until they are let go."""

    def __init__(self, chosen):
        self._chosen = chosen
        self._free = threading.Event()
        self.held = []

    def __call__(self, call):
        if not self._free.is_set() and self._chosen(call):
            self.held.append(call)
            self._free.wait(LONG_WAIT)
        return 0

    def wait_for(self, count):
        wait_until(lambda: len(self.held) >= count)

    def let_go(self):
        self._free.set()


@contextmanager
def started(studio, *arguments):
    """`incubator run` in a process that cannot outlive the test."""
    with studio.start("run", *arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def children(process):
    return psutil.Process(process.pid).children(recursive=True)


def is_gone(child):
    with suppress(psutil.NoSuchProcess):
        return child.status() == psutil.STATUS_ZOMBIE
    return True
