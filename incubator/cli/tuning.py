"""Interpreter settings for a process that is ours alone. `run_pipeline` leaves its caller's as they are."""

import gc
import sys

# A thread whose reply has arrived holds a slot while it waits for its turn, which by default is 5 ms away.
SWITCH_SECONDS = 0.001
# Start-up makes half a million objects that all stay. By default the collector walks them again and again.
OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def tune_interpreter() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS, 20, 20)
    sys.setswitchinterval(SWITCH_SECONDS)
