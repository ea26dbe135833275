"""Sends the morning digest. A failed notification never fails the run."""

import os
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from prefect.blocks.core import Block

from incubator.report.digest import Digest, send_to_url

URL_VARIABLE = "INCUBATOR_NOTIFY_URL"
BLOCK_TIMEOUT_SECONDS = 60


def notify(digest: Callable[[], Digest], block: str | None) -> list[str]:
    """Gives what went wrong. The digest is only composed if someone is listening."""
    url = os.environ.get(URL_VARIABLE, "").strip()
    if not (url or block):
        return []
    message = digest()
    problems = [send_to_url(url, message) if url else None, _send_to_block(block, message) if block else None]
    return [problem for problem in problems if problem]


def _send_to_block(name: str, digest: Digest) -> str | None:
    outcome: list[str | None] = []

    def send() -> None:
        try:
            block: Any = Block.load(name)
            block.notify(digest.body, subject=digest.title)
            outcome.append(None)
        except Exception as error:
            # The error's own text may hold the block's webhook address.
            outcome.append(type(error).__name__)

    sender = threading.Thread(target=copy_context().run, args=(send,), daemon=True)
    sender.start()
    sender.join(BLOCK_TIMEOUT_SECONDS)
    cause = outcome[0] if outcome else "no answer"
    return cause and (
        f"The digest was not sent through the block {name!r} ({cause}). "
        "Check that this Prefect server has it, under a name such as slack-webhook/morning."
    )
