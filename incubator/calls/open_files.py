"""Keeps the calls in flight within the number of files that the system lets a process open."""

import sys
from contextlib import suppress

# Prefect's connections, the ledger, libraries and the terminal.
RESERVED = 100


def fit_concurrency(wanted: int, providers: int) -> int:
    """Raises the process's own limit as far as is needed and allowed. Gives the concurrency that fits."""
    if sys.platform == "win32":
        return wanted
    import resource

    # Each provider keeps its idle connections, and a lock for each call that waits. A call may open a file.
    per_call = 2 * providers + 1
    needed = RESERVED + wanted * per_call
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    with suppress(ValueError, OSError):
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, (soft - RESERVED) // per_call)
